#!/usr/bin/env bash
# Prepare a corpus, train a model, translate the test set and score it.
set -euo pipefail

usage() {
    cat <<'TEXT'
usage: run.sh [--data DIR --src LANG --tgt LANG] [--work DIR] [--arch ARCH] [-- TRAIN_FLAG...]

Without --data, a toy English-Czech corpus is generated and cgru_tiny is trained on it.
With --data, DIR holds train, valid and test files named by language (train.en), and the
architecture is cgru_small. Results go to --work (runs/NAME_OF_DIR). Run it again to resume.
TEXT
}
refuse() { usage >&2; echo "error: $1" >&2; exit 2; }
stage() { printf '\n[%(%T)T] %s\n' -1 "$1" >&2; }
# The plain file, or else its gzipped form.
corpus_file() { if [[ -e $data/$1 ]]; then echo "$data/$1"; else echo "$data/$1.gz"; fi; }

data='' src='' tgt='' work='' arch='' text_options=()
while (($#)); do
    case $1 in
    --data | --src | --tgt | --work | --arch)
        (($# > 1)) || refuse "$1 needs a value"
        printf -v "${1#--}" %s "$2"
        shift 2
        ;;
    --) shift; break ;;
    -h | --help) usage; exit 0 ;;
    *) refuse "unknown option $1" ;;
    esac
done

if [[ -n $data ]]; then
    [[ -n $src && -n $tgt ]] || refuse "--data needs --src and --tgt"
    for name in {train,valid,test}.{"$src","$tgt"}; do
        [[ -e $(corpus_file "$name") ]] || refuse "$data/$name is missing"
    done
    : "${work:=runs/$(basename "$(cd "$data" && pwd)")-$src-$tgt}" "${arch:=cgru_small}"
else
    [[ -z $src$tgt ]] || refuse "--src and --tgt need --data"
    : "${work:=runs/toy}" "${arch:=cgru_tiny}"
fi

# shellcheck source=scripts/activate
source "$(dirname "$0")/../../scripts/activate"

if [[ -z $data ]]; then
    stage "Generating the toy corpus"
    data=$work/data src=en tgt=cs
    morphmt toy --out "$data"
    # Few pieces, so that the model learns to spell out the rare names.
    text_options=(--vocabulary-size 300)
fi

stage "Preparing"
morphmt prepare --data "$data" --src "$src" --tgt "$tgt" --out "$work/bin" "${text_options[@]}"

stage "Training $arch"
morphmt train "$work/bin" --arch "$arch" --out "$work/model" "$@"

stage "Translating"
output=$work/outputs/$arch.$tgt
mkdir -p "$work/outputs"
# `prepare` keeps a plain copy of the test set, whatever form it came in.
morphmt translate "$work/model" <"$work/bin/test.$src-$tgt.$src.txt" >"$output.part"
mv "$output.part" "$output"

stage "Scoring $output"
morphmt score "$output" --ref "$(corpus_file "test.$tgt")"
printf '\nTranslate your own lines with: %q translate %q\n' \
    "$MORPHMT_ROOT/.venv/bin/morphmt" "$work/model" >&2
