"""What each paper's neural technique gains at small size."""

from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from subprocess import DEVNULL

from benchmarks.experiments import Lab, morphmt, run_studies
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines

REAL_PAIRS = 10_000
WORDS = 4000  # Few enough to leave unknown words in a small corpus.


def _lstms(lab: Lab) -> dict[str, Path]:
    data, plain = lab.prepared("bpe"), ("--context-gate", "off", "--coverage", "none")
    return {
        "LSTM": lab.model("lstm", data, "gated_lstm_small", *plain),
        "with gate and coverage": lab.model("gated-lstm", data, "gated_lstm_small"),
    }


def _gcn(lab: Lab) -> Path:
    data = lab.prepared("parsed", "--parses", "--source-tagger", lab.tagger(lab.src))
    return lab.model("gcn", data, "gcn_small")


def _compare_models(lab: Lab, models: dict[str, Path]) -> None:
    lab.compare({label: lab.output(model.name, model) for label, model in models.items()})


def seeds(lab: Lab) -> None:
    _compare_models(lab, {f"seed {seed}": lab.baseline(seed) for seed in (1, 2)})


def gate(lab: Lab) -> None:
    _compare_models(lab, _lstms(lab))


def syntax(lab: Lab) -> None:
    _compare_models(lab, {"BiRNN": lab.baseline(), "with the GCN": _gcn(lab)})


def ensemble(lab: Lab) -> None:
    backward = lab.backward()
    members = [lab.baseline(1), lab.baseline(2), _lstms(lab)["with gate and coverage"], _gcn(lab)]
    alone = {model.name: lab.output(model.name, model) for model in (*members, backward)}
    lab.compare(alone)
    outputs = {
        "best member": lab.best(alone.values()),
        "ensemble": lab.output("ensemble", *members),
        "by log-probability": lab.output("logs", *members, "--ensemble-mean", "log-probability"),
        "rescored": lab.output("rescored", *members, "--beam", 12, "--rescorer", backward),
    }
    outputs["tuned, with language models"] = _reranked(lab, members, backward)
    lab.compare(outputs)


def _reranked(lab: Lab, members: list[Path], backward: Path) -> Path:
    text = [lab.data / f"train.{lab.tgt}", "--valid", lab.data / f"valid.{lab.tgt}"]
    training = ("lm", "train-neural", *text, "--lang", lab.tgt)
    forward_lm = lab.trained("lm-forward", *training)
    backward_lm = lab.trained("lm-backward", *training, "--right-to-left")

    def lists(own: Lab) -> Path:
        search = ("translate", *members, "--nbest", 20)
        path = own.printed(f"{own.split}/ensemble.nbest", *search, stdin=own.source)
        for scorer, *flags in ([backward, "--source", own.source], [forward_lm], [backward_lm]):
            name = f"{own.split}/ensemble-{scorer.name}.nbest"
            path = own.printed(name, "rescore", scorer, *flags, stdin=path)
        return path

    valid = replace(lab, split="valid")
    weights = lab.made("ensemble.json", "rerank", "tune", lists(valid), "--ref", valid.reference)
    name = f"{lab.split}/reranked.{lab.tgt}"
    return lab.printed(name, "rerank", "run", "--weights", weights, stdin=lists(lab))


def unknown_words(lab: Lab) -> None:
    data = lab.prepared("words", "--segmentation", "words", "--vocabulary-size", WORDS)
    model, dictionary = (
        lab.model("words", data, "bahdanau_small", "--max-epoch", 3),
        lab.work / "dictionary.tsv",
    )
    if not dictionary.exists():
        sides = (lab.data / f"train.{lang}" for lang in (lab.src, lab.tgt))
        morphmt("align", *sides, "--like", model, "--dictionary", dictionary, stdout=DEVNULL)
    outputs = {}
    for method in ("none", "copy", "dictionary", "lowercase", "names"):
        flags = () if method in ("none", "copy") else ("--unk-dictionary", dictionary)
        outputs[method] = lab.output(f"words-{method}", model, "--unk-method", method, *flags)
    lab.compare(outputs)


def back_translation(lab: Lab) -> None:
    """Both forward models take about as many updates."""
    real, mixed = (replace(lab, data=lab.work / name) for name in ("real", "mixed"))
    for lang in (lab.src, lab.tgt):
        lines = read_lines(lab.data / f"train.{lang}")
        write_lines(real.data / f"train.{lang}", islice(lines, REAL_PAIRS))
        write_lines(real.data / f"mono.{lang}", lines)
        for own in (real, mixed):
            write_lines(own.data / f"valid.{lang}", read_lines(lab.data / f"valid.{lang}"))
    baseline = real.model("real-pairs", real.prepared("real"), "cgru_small", "--max-epoch", 6)
    turned = replace(real, src=lab.tgt, tgt=lab.src)
    reverse = turned.model("reverse", turned.prepared("reverse"), "cgru_small", "--max-epoch", 4)
    synthetic, text = lab.work / "synthetic", real.data / f"mono.{lab.tgt}"
    morphmt("back-translate", reverse, "--text", text, "--out", synthetic, "--beam", 2)
    for name in (f"train.{lab.src}", f"train.{lab.tgt}"):
        write_lines(
            mixed.data / name, chain(*(read_lines(f / name) for f in (real.data, synthetic)))
        )
    data = mixed.prepared("mixed", "--like", baseline)
    extended = mixed.model("with-synthetic", data, "cgru_small", "--max-epoch", 2)
    _compare_models(lab, {"real pairs": baseline, "with back-translation": extended})


if __name__ == "__main__":
    run_studies(__doc__, seeds, gate, syntax, ensemble, unknown_words, back_translation)
