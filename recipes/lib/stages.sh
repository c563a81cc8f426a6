# shellcheck shell=bash
# The stages that systems are built from. A corpus is a result with the files train.en and train.cs.
# A system NAME is the stages NAME.tune, NAME.dev, NAME.test and NAME.suite: its translation of
# each set, or its n-best lists. Models get each line as it is, by --raw, as in the papers.

# Systems choose checkpoints and weights on `tune`. What builds on them tunes on `dev`, where they
# are no better than on new text. `suite` is the morphology test suite.
sets=(tune dev test suite)
declare -A sources=([tune]=@valid/tune.$src [dev]=@valid/dev.$src [test]=@test/test.$src)
declare -A references=([tune]=@valid/tune.$tgt [dev]=@valid/dev.$tgt [test]=@test/test.$tgt)
sources[suite]=@suite.text
check valid morphmt split @data/valid.PAIR --out @out/tune.PAIR --out @out/dev.PAIR
check test morphmt split @data/test.PAIR --out @out/test.PAIR
define languages --src "$src" --tgt "$tgt"
define reversed --src "$tgt" --tgt "$src"
# Only several GPUs change what a model learns, since each takes a batch of its own.
define gpus && define devices
((${gpus:-0} < 2)) || { define gpus --gpus "$gpus" && define devices --device all; }
define held-out --exclude @valid/tune.PAIR @valid/dev.PAIR @test/test.PAIR

job source-tagger morphmt tagger train "@data/treebank.$src.conllu" --lang "$src" --out @out %parser
job target-tagger morphmt tagger train "@data/treebank.$tgt.conllu" --lang "$tgt" --out @out \
    %tagger --no-parser

# clean NAME FILE [FLAG...]: FILE.en and FILE.cs of --data, without the dev and test sentences.
clean() { check "$1" morphmt clean "@data/$2.PAIR" --out @out/train.PAIR %held-out "${@:3}"; }

# clean_text NAME FILE [FLAG...]: the same for the monolingual FILE.cs.
clean_text() { check "$1" morphmt clean "@data/$2.$tgt" %held-out "${@:3}"; }

# mix NAME COPIES CORPUS [COPIES CORPUS...]
mix() {
    local name=$1 parts=()
    shift
    while (($#)); do
        parts+=(--add "$1" "$2/train.PAIR")
        shift 2
    done
    job "$name" morphmt mix "${parts[@]}" --seed "$seed" --out @out/train.PAIR
}

# decoding MODEL NAME COMMAND...: a job that gets GPUs, unless MODEL is phrase-based.
decoding() { if [[ $1 == %*.system ]]; then job "${@:2}"; else gpu_job "${@:2}" %devices; fi; }

# back_translate NAME TEXT MODEL [FLAG...]: shards that run side by side, and then their corpus.
back_translate() {
    local shard outs=() parts=()
    for shard in $(count shards); do
        outs+=(--out "@out/$shard")
        decoding "$3" "$1-$shard" morphmt back-translate "$3" --text "@$1.shards/$shard" \
            --out @out --raw "${@:4}"
        parts+=(1 "@$1-$shard")
    done
    stage "$1.shards" morphmt split "$2" "${outs[@]}"
    mix "$1" "${parts[@]}"
}

# prepare NAME CORPUS [FLAG...]
prepare() {
    job "$1" "train.PAIR=$2/train.PAIR" valid.PAIR=@valid/tune.PAIR \
        morphmt prepare --data . %languages --out @out "${@:3}"
}

# train NAME NUMBER PREPARED FLAG...: models of different numbers have different seeds.
# The published systems learnt from their corpora alone, whichever architecture stands for them.
train() {
    gpu_job "$1" morphmt train "$3" --out @out --seed "$((seed * 100 + $2))" %gpus \
        --copy-examples off "${@:4}"
}

# fine_tune NAME NUMBER CHECKPOINT PREPARED FLAG...
fine_tune() { train "$1" "$2" "$4" --finetune-from-model "$3" "${@:5}"; }

# members NAME: defines %NAME.all as the models NAME-1, NAME-2 and so on, up to %NAME.models.
members() {
    local number all=()
    for number in $(count "$1.models"); do all+=("@$1-$number"); done
    define "$1.all" "${all[@]}"
}

# ensemble NAME PREPARED FLAG...: trains those members. Any %NAME.2 sets the second apart.
ensemble() {
    local number
    for number in $(count "$1.models"); do
        train "$1-$number" "$number" "${@:2}" ${settings[$1.$number]:+"%$1.$number"}
    done
    members "$1"
}

# phrase_based NAME CORPUS [FLAG...]: defines %NAME.system as the model with its tuned weights.
phrase_based() {
    job "$1.model" "train.PAIR=$2/train.PAIR" \
        morphmt smt train --data . %languages --out @out "${@:3}"
    job "$1.weights" valid.PAIR=@valid/tune.PAIR \
        morphmt smt tune "@$1.model" --data . --out @out --raw %smt.tuning
    define "$1.system" "@$1.model" --weights "@$1.weights"
}

# translate NAME MODEL... [FLAG...]
translate() {
    local set
    for set in "${sets[@]}"; do
        decoding "$2" "$1.$set" "stdin=${sources[$set]}" morphmt translate "${@:2}" --raw
    done
}

# rescore NAME LISTS FEATURE MODEL...: adds the score of translation models.
rescore() {
    local set
    for set in "${sets[@]}"; do
        gpu_job "$1.$set" "stdin=@$2.$set" morphmt rescore "${@:4}" --name "$3" \
            --source "${sources[$set]}" --raw %devices
    done
}

# rescore_by_lm NAME LISTS LM: adds the score of the language model that the stage LM trained.
rescore_by_lm() {
    local set
    for set in "${sets[@]}"; do
        gpu_job "$1.$set" "stdin=@$2.$set" morphmt rescore "@$3" --name "$3" --raw
    done
}

# rerank NAME LISTS SET [FLAG...]: weighs the lists' features on SET, and picks from every set.
rerank() {
    local set
    job "$1.weights" morphmt rerank tune "@$2.$3" --ref "${references[$3]}" --out @out \
        %reranking "${@:4}"
    for set in "${sets[@]}"; do
        stage "$1.$set" morphmt rerank run "@$2.$set" --weights "@$1.weights"
    done
}

# Sets `pooled` to the start of a command that combines the translations of SET by %POOL's systems.
pool() {
    local system links=() files=()
    for system in ${settings[$1]}; do
        links+=("$system.$tgt=@$system.$2")
        files+=("$system.$tgt")
    done
    pooled=("${links[@]}" morphmt combine "$3" "${files[@]}" --lang "$tgt")
}

# tune_combination NAME POOL SET [FLAG...]: the weights NAME.weights.
tune_combination() {
    pool "$2" "$3" tune
    job "$1.weights" "${pooled[@]}" --ref "${references[$3]}" --out @out "${@:4}"
}

# combine NAME POOL [FLAG...]
combine() {
    local set
    for set in dev test; do
        pool "$2" "$set" run
        job "$1.$set" "${pooled[@]}" "${@:3}"
    done
}
