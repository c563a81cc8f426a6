#!/usr/bin/env bash
# Combines finished outputs, DIR/submitted/NAME.lv, and trains nothing. They come without a dev
# set, so the odd lines are combined with weights that were tuned on the even ones, and the reverse.
# shellcheck source=recipes/lib/system.sh
source "$(dirname "$0")/../lib/system.sh"

submissions=()
for file in "$data/submitted/"*".$tgt"; do
    name=$(basename "$file" ".$tgt")
    [[ -e $file ]] || refuse "$data/submitted has no file named like SYSTEM.$tgt"
    [[ $name =~ ^[[:alnum:]][[:alnum:]_.+-]*$ ]] ||
        refuse "$file: a system's name is letters, digits and _.+-"
    check "$name.test" morphmt split "@data/submitted/$name.$tgt" --out @out
    check "$name.halves" morphmt split "@data/submitted/$name.$tgt" "@data/test.$tgt" \
        --out @out/odd @out/odd.ref --out @out/even @out/even.ref
    for half in odd even; do stage "$name.$half" cat "@$name.halves/$half"; done
    submissions+=("$name")
done
references+=(["odd"]=@$name.halves/odd.ref ["even"]=@$name.halves/even.ref)
define submissions "${submissions[@]}"
show "${submissions[@]}"

# cross_validate NAME FLAG...
cross_validate() {
    local half
    for half in odd even; do
        tune_combination "$1.$half" submissions "$half" "${@:2}"
        combine "$1.$half" submissions --weights "@$1.$half.weights"
    done
    stage "$1.test" tool alternate "@$1.even.test" "@$1.odd.test"
    show "$1"
}
cross_validate combination --method confusion %confusion
cross_validate combination-vote --splice word

define with-network "${submissions[@]}" combination
combine consensus with-network --method consensus --metric beer
show consensus
