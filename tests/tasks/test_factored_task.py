"""A factored target, from preparing to nk-best reinflection and fairseq-generate."""

import shutil
from itertools import islice

import pytest
from fairseq_cli import generate

from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.nk_best import NkBestTranslator
from fairseq_plugins.generators.translator import Translator, translate
from fairseq_plugins.reranking.nbest import parse_nbest
from fairseq_plugins.tasks.prepared import find_codec
from fairseq_plugins.tasks.preparing import TextOptions, prepare
from fairseq_plugins.tasks.training import train
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines


@pytest.fixture(scope="module")
def work(quickstart, tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("factored"), quickstart / "data"
    for name in ("train.en", "train.cs", "train.cs.conllu"):
        shutil.copy(data / name, folder)
    for lang in ("en", "cs"):
        lines = list(islice(read_lines(data / f"test.{lang}"), 20))
        for split in ("valid", "test"):
            write_lines(folder / f"{split}.{lang}", lines)
    prepare(folder, "en", "cs", folder / "bin", TextOptions(factored=True))
    train(folder / "bin", folder / "model", "factored_tiny", ["--max-epoch", "2"])
    return folder


@pytest.fixture(scope="module")
def rivals(work):
    """A wrong form beside each form of a noun."""
    rows = {
        tuple(columns[2:6])
        for line in read_lines(work / "train.cs.conllu")
        if len(columns := line.split("\t")) == 10 and columns[3] == "NOUN"
    }
    blocks = ("\t".join(["1", f"{row[0]}x", *row, "0", "root", "_", "_\n"]) for row in sorted(rows))
    write_lines(work / "rivals.conllu", blocks)
    return work / "rivals.conllu"


def test_generate_prints_inflected_text(fairseq, work):
    printed = fairseq(generate, work / "bin", work / "model")
    last = work / "model" / "checkpoint_last.pt"
    assert printed["D"] == translate(last, read_lines(work / "test.en"), raw=True)
    assert printed["S"] == list(read_lines(work / "test.en"))
    assert printed["T"] == list(read_lines(work / "test.cs"))
    words = set((work / "train.cs").read_text().split())
    found = " ".join(printed["D"]).split()
    assert sum(word in words for word in found) > 0.9 * len(found)


def test_a_bar_in_a_factored_text_stays_text(work):
    target = find_codec(work / "bin").target.pipeline
    assert target.decode(target.encode("Úvod | Kontakt")) == "Úvod | Kontakt"


class LovesRivals:
    def __init__(self, tags):
        self.tags = tags

    def rank(self, words, candidates):
        scored = ([(f, 0.0 if f.endswith("x") else p - 1) for f, p in own] for own in candidates)
        return [sorted(own, key=lambda option: -option[1]) for own in scored]


def test_rescoring_mends_what_the_choice_of_forms_gets_wrong(work, rivals, quickstart):
    def wrong_forms(translator):
        pipeline = translator.factored_pipeline()
        pipeline.chooser = LovesRivals(list(pipeline.clusters))
        texts = translator.translate(read_lines(work / "test.en"))
        return sum(word.strip(".,?").endswith("x") for text in texts for word in text.split())

    options = {"config": SearchConfig(beam=2), "forms": [rivals]}
    before = wrong_forms(Translator(work / "model", **options))
    rescorers = [quickstart / "model"]
    after = wrong_forms(NkBestTranslator(work / "model", rescorers, inflections=200, **options))
    assert before > 10
    assert after < before / 2


def test_nk_best_finds_the_winner_of_scoring_every_candidate(work, rivals, quickstart):
    lines, rescorer = list(read_lines(work / "test.en"))[:8], Translator(quickstart / "model")
    options = {"inflections": 10, "forms": [rivals]}
    lists = NkBestTranslator(work / "model", [], SearchConfig(nbest=30), **options).search(lines)
    winners = NkBestTranslator(work / "model", [quickstart / "model"], **options).translate(lines)
    for line, candidates, winner in zip(lines, lists, winners, strict=True):
        assert 30 < len(candidates) <= 300
        scores = rescorer.score((line, entry.text) for entry in candidates)
        totals = [
            3 * own.score + 2 * other.score for own, other in zip(candidates, scores, strict=True)
        ]
        assert winner == candidates[totals.index(max(totals))].text


def test_the_command_prints_a_rescored_list(morphmt, work, quickstart):
    flags = ("--rescorer", quickstart / "model", "--nbest", 3)
    result = morphmt("translate", work / "model", *flags, stdin="The dog sleeps.\n\n")
    first, blank = parse_nbest(result.stdout.splitlines())
    assert [len(first), blank[0].text] == [3, ""]
    assert {"nmt", "inflection", "rescorer1", "combined"} <= first[0].features.keys()
    assert first[0].score >= first[1].score >= first[2].score


def test_a_factored_target_needs_analyses(work, tmp_path):
    for lang in ("en", "cs"):
        shutil.copy(work / f"test.{lang}", tmp_path / f"train.{lang}")
    with pytest.raises(InputError, match="train.cs.conllu beside it"):
        prepare(tmp_path, "en", "cs", tmp_path / "bin", TextOptions(factored=True))
