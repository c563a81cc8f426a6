"""What factored output, reinflection and morph segmentation gain at small size."""

from pathlib import Path

from benchmarks.experiments import Lab, morphmt, run_studies

PIECES = 4000
SUITE_OPTIONS = ("--groups", 150, "--max-tokens", 22)


def _factored(lab: Lab) -> Path:
    data = lab.prepared(
        "factored", "--factored", "--target-tagger", lab.tagger(lab.tgt, "--no-parser")
    )
    return lab.model("factored", data, "factored_small")


def choices(lab: Lab) -> None:
    baseline, other, model = lab.baseline(1), lab.baseline(2), _factored(lab)
    if not (chooser := lab.work / "chooser").exists():
        with (lab.data / f"train.{lab.tgt}").open("rb") as text:
            morphmt("train-chooser", model, "--out", chooser, stdin=text)
    neural, rescored = ("--chooser", chooser), ("--rescorer", lab.backward())
    best_form = (*rescored, "--inflections", 1)
    unigram, nk_best = lab.output("factored", model), lab.output("nk-best", model, *rescored)
    lab.compare(
        {
            "BPE baseline": lab.output(baseline.name, baseline),
            "factored, unigram choice": unigram,
            "factored, neural choice": lab.output("neural", model, *neural),
            "unigram choice, n-best rescored": lab.output("unigram-rescored", model, *best_form),
            "neural choice, n-best rescored": lab.output(
                "neural-rescored", model, *neural, *best_form
            ),
            "nk-best": nk_best,
            "nk-best, rescored by the baseline": lab.output(
                "nk-ahead", model, "--rescorer", baseline
            ),
            "two BPE models, ensemble": lab.output("two-models", baseline, other),
            "two BPE models, rescored": (pair := lab.output("two-rescored", baseline, *rescored)),
        }
    )
    lab.compare({"nk-best": nk_best, "unigram choice": unigram, "two BPE models": pair})


def suite(lab: Lab) -> None:
    """Made from `valid` and `test`, which no model has trained on."""
    texts = [lab.data / f"{split}.{lab.src}" for split in ("valid", "test")]
    known = ("--tagger", lab.tagger(lab.src), "--vocabulary", lab.data / f"train.{lab.src}")
    groups = lab.made("suite/suite.tsv", "morpheval", "generate", *texts, *known, *SUITE_OPTIONS)
    source = lab.printed(f"suite/suite.{lab.src}", "morpheval", "source", groups, stdin=groups)
    outputs = [
        lab.printed(f"suite/{name}.{lab.tgt}", "translate", model, stdin=source)
        for name, model in (("baseline", lab.baseline()), ("factored", _factored(lab)))
    ]
    analysis = ("--tagger", lab.tagger(lab.tgt, "--no-parser"))
    analysis += ("--dictionary", lab.data / f"treebank.{lab.tgt}.conllu")
    morphmt("morpheval", "score", groups, *outputs, "--lang", lab.tgt, *analysis)


def segmentations(lab: Lab) -> None:
    outputs = {}
    for method in ("bpe", "morph", "morph+bpe"):
        data = lab.prepared(method, "--target-segmentation", method, "--vocabulary-size", PIECES)
        outputs[method] = lab.output(method, lab.model(method, data, "cgru_small"))
    lab.compare(outputs, "bleu,chrf1,ter")


if __name__ == "__main__":
    run_studies(__doc__, choices, suite, segmentations)
