#!/usr/bin/env bash
# The confusion network over the partners' systems. `combination-vote` is morphmt's own method.
# shellcheck source=recipes/lib/system.sh
source "$(dirname "$0")/../lib/system.sh"
read -ra partners <<<"${settings[qt21.pool]}"
needs "${partners[@]/#/qt21/}"

tune_combination combination qt21.pool dev --method confusion %confusion
combine combination qt21.pool --weights @combination.weights

tune_combination combination-vote qt21.pool dev --splice word
combine combination-vote qt21.pool --weights @combination-vote.weights
show combination combination-vote
