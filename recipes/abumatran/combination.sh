#!/usr/bin/env bash
# MEMT over the neural and the phrase-based output, tuned for BLEU or chrF1. The LSTM language
# models rerank the lists of the second. `combination-vote` is morphmt's own method.
# shellcheck source=recipes/lib/system.sh
source "$(dirname "$0")/../lib/system.sh"
needs abumatran/smt abumatran/nmt
define pair nmt smt

stage memt.text cat "@abumatran-real/train.$tgt" %texts
job memt.tokens stdin=@memt.text morphmt tokenize --lang "$tgt"
job memt.lm morphmt lm train @memt.tokens --out @out %memt.lm
for metric in bleu chrf1; do
    tune_combination "memt-$metric" pair dev --method memt --lm @memt.lm --objective "$metric" %memt
    combine "memt-$metric" pair --weights "@memt-$metric.weights" --lm @memt.lm
done

combine memt.lists pair --weights @memt-chrf1.weights --lm @memt.lm --nbest %abumatran.nbest
rescore_by_lm memt.forward memt.lists forward
rescore_by_lm memt.both memt.forward backward
rerank combination-bleu memt.both dev --metric bleu
rerank combination memt.both dev --metric chrf1

tune_combination combination-vote pair dev --splice word
combine combination-vote pair --weights @combination-vote.weights
show memt-bleu memt-chrf1 combination-bleu combination combination-vote
