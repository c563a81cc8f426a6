import gzip
import json
import resource
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.lm.train import train as train_lm
from fairseq_plugins.lm.words import EOS
from fairseq_plugins.reranking.nbest import parse_nbest
from fairseq_plugins.reranking.tuning import make_tuner
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.smt.bilingual import START, Network, log_probability
from fairseq_plugins.smt.phrase_table import phrase_keys
from fairseq_plugins.smt.settings import SearchOptions, preset
from fairseq_plugins.smt.storage import Model
from fairseq_plugins.smt.system import PhraseBasedSystem
from fairseq_plugins.smt.training import train
from fairseq_plugins.smt.tuning import tune
from fairseq_plugins.text.digests import hash_content
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines, read_parallel

QUICK = {"aligner": "fast_align", "lm_order": 3}
ODD_TOKENS = ["|||", "<s>", "</s>", "<unk>", "\\<s>", "▁x", "x→", "←x", "[x]", "&#124;", "Žďár"]


def bleu(system, data):
    outputs = list(system.translate(read_lines(data / "test.en")))
    return make_metric("bleu").corpus_score(outputs, list(read_parallel(data / "test.cs")))


def adds_up(entry, weights):
    total = sum(weights.features[name] * value for name, value in entry.features.items())
    return total == pytest.approx(entry.score, abs=1e-3)


@pytest.mark.parametrize("tuner", ["mira", "mert"])
def test_tuning_repairs_bad_weights(toy_model, small_data, tmp_path, tuner):
    bad = {"WordPenalty0": 9.0, "LM0": 0.0, "LM1": 0.0, "Distortion0": 0.0}
    Weights(Model(toy_model).weights().features | bad).save(tmp_path / "bad.json")
    config = SearchOptions(beam=20, nbest=30, distortion_limit=4)
    options = {"tuner": make_tuner(tuner), "rounds": 3, "init": tmp_path / "bad.json"}
    tuned = tune(toy_model, small_data, tmp_path / "good.json", config=config, **options)
    before, after = (
        bleu(PhraseBasedSystem(toy_model, weights=tmp_path / name), small_data)
        for name in ("bad.json", "good.json")
    )
    assert after > max(before + 10, 40)
    assert tuned.features["UnknownWordPenalty0"] == 1
    assert tuned.settings["distortion_limit"] == 4


def test_the_bilingual_model_is_self_normalised_and_reads_the_source(toy_model, small_data):
    model = Model(toy_model)
    network, totals, hits = Network.open(model), [], []
    for source in read_lines(small_data / "test.en"):
        ids = np.array([model.source_ids.get(word, 0) for word in model.source.encode(source)])
        layer = network.source_layer(ids)
        first, last = (
            np.array([log_probability(network.target_layer, START, row, w) for w in network.output])
            for row in (layer[0], layer[-1])
        )
        totals.append(np.logaddexp.reduce(first))
        hits.append(last[EOS] > first[EOS] + 3)
    assert np.abs(totals).mean() < 0.7
    assert np.mean(hits) > 0.9


def test_every_line_gets_a_translation_in_order(toy_model, small_data, morphmt):
    sentences = list(read_lines(small_data / "test.en"))[:12]
    lines = ["", *sentences, " \t", "a ||| b", " ".join(ODD_TOKENS), " ".join(sentences * 30)]
    system = PhraseBasedSystem(toy_model, SearchOptions(beam=5, threads=1))
    expected = [next(system.translate([line])) for line in lines]
    assert expected[0] == expected[13] == ""
    assert "|||" in expected[14]
    assert len(expected[-1]) > 0.9 * 30 * sum(map(len, expected[1:13]))

    printed = morphmt("translate", toy_model, "--beam", 5, "--nbest", 7, stdin="\r\n".join(lines))
    lists = list(parse_nbest(printed.stdout.splitlines()))
    assert [entries[0].text for entries in lists] == expected
    assert len(lists[-1]) == 7
    weights = Model(toy_model).weights()
    assert all(adds_up(entry, weights) for entries in lists for entry in entries)


def test_long_lists_are_full_though_little_recombines(toy_model, small_data):
    lines = [line for line in read_lines(small_data / "test.en") if 6 <= len(line.split()) <= 8]
    lists = PhraseBasedSystem(toy_model, SearchOptions(nbest=500)).search(lines[:5])
    assert [len({entry.text for entry in entries}) for entries in lists] == [500] * 5


def test_a_waiting_reader_is_answered_at_once(toy_model):
    def lines():
        yield "The dog sleeps."
        raise AssertionError("read ahead")

    assert next(PhraseBasedSystem(toy_model).translate(lines(), lambda: False))


def test_parts_of_a_line_join_into_its_best_translations(toy_model, small_data):
    halves = list(read_lines(small_data / "test.en"))[:2]
    longest = max(len(Model(toy_model).source.encode(half)) for half in halves)
    system = PhraseBasedSystem(toy_model, SearchOptions(nbest=20), max_source_length=longest)
    heads, tails, whole = system.search([*halves, " ".join(halves)])
    scores = sorted((head.score + tail.score for head in heads for tail in tails), reverse=True)
    assert [entry.score for entry in whole] == pytest.approx(scores[:20], abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        {"target_segmentation": "bpe", "target_vocabulary_size": 150},
        {"segmentation": "bpe", "vocabulary_size": 300},
        {"target_segmentation": "morfessor+bpe", "joins": 50},
    ],
)
def test_segmented_systems_give_distinct_raw_text(small_data, tmp_path, text):
    train(small_data, "en", "cs", tmp_path / "model", preset(**QUICK, **text))
    system = PhraseBasedSystem(tmp_path / "model", SearchOptions(beam=20))
    assert bleu(system, small_data) > 25
    assert "ЖЩЮ" in next(system.translate(["The dog sees ЖЩЮ."]))
    system = PhraseBasedSystem(tmp_path / "model", SearchOptions(nbest=500))
    [entries] = system.search([max(read_lines(small_data / "test.en"), key=len)])
    assert len({entry.text for entry in entries}) == 500
    assert not any({*entry.text} & {*"▁→←"} for entry in entries)


def test_odd_tokens_stay_text_in_training_and_in_copies(tmp_path):
    (tmp_path / "train.en").write_text("".join(f"w{n}\n" * 3 for n in range(len(ODD_TOKENS))))
    (tmp_path / "train.cs").write_text("".join(f"{token}\n" * 3 for token in ODD_TOKENS))
    train(tmp_path, "en", "cs", tmp_path / "model", preset(style="none", operations=True, **QUICK))
    system = PhraseBasedSystem(tmp_path / "model")
    assert list(system.translate(f"w{n}" for n in range(len(ODD_TOKENS)))) == ODD_TOKENS
    assert list(system.translate(ODD_TOKENS)) == ODD_TOKENS


def test_files_as_users_save_them_give_the_same_model(small_data, tmp_path):
    for lang in ("en", "cs"):
        text = "".join((small_data / f"train.{lang}").read_text().splitlines(True)[:100])
        (tmp_path / f"train.{lang}").write_text(text)
        odd = unicodedata.normalize("NFD", f"\ufeff{text}".replace("\n", " \r\n").rstrip())
        (tmp_path / "odd").mkdir(exist_ok=True)
        (tmp_path / "odd" / f"train.{lang}.gz").write_bytes(gzip.compress(odd.encode()))
    for data in (tmp_path, tmp_path / "odd"):
        train(data, "en", "cs", data / "model", preset(**QUICK))
    for path in (tmp_path / "model").iterdir():
        other = tmp_path / "odd" / "model" / path.name
        assert path.read_bytes() == other.read_bytes(), path.name


def test_commands_train_tune_and_translate(small_data, tmp_path, morphmt):
    model = tmp_path / "my model"
    train_lm(read_lines(small_data / "valid.cs"), tmp_path / "lm.arpa", use_lmplz=False)
    morphmt(
        *("smt", "train", "--data", small_data, "--src", "en", "--tgt", "cs", "--out", model),
        *("--reordering", "hierarchical", "word", "--lm", tmp_path / "lm.arpa"),
    )
    refused = morphmt(
        "smt", "tune", model, "--data", small_data, "--out", "/proc/w.json", fails=True
    )
    assert "cannot be written" in refused.stderr and "round" not in refused.stderr
    morphmt("smt", "tune", model, "--data", small_data, "--rounds", 1, "--without", "word")
    labels = {name.partition("[")[0] for name in Model(model).weights().features}
    assert {"HierarchicalReordering0", "LM0", "LM1"} <= labels
    assert "WordReordering0" not in labels
    assert bleu(PhraseBasedSystem(model), small_data) > 40


def test_training_replaces_only_a_model(small_data, toy_model, tmp_path):
    model = shutil.copytree(toy_model, tmp_path / "model")
    (model / "notes.txt").touch()
    with pytest.raises(InputError, match="notes.txt"):
        train(small_data, "en", "cs", model)
    (model / "notes.txt").unlink()
    with pytest.raises(InputError, match="no pair to train on"):
        train(small_data, "en", "cs", model, preset(max_length=1))
    assert "bilingual" in Model(model).components
    with pytest.raises(InputError, match="is an input"):
        tune(model, small_data, model / "scores.npy")


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("scores.npy", lambda content: content[:-8], "scores.npy: damaged"),
        ("arcs.npy", lambda content: b"", "arcs.npy: damaged"),
        ("links.npy", lambda content: content.replace(b", 7)", b", 6)", 1), "another model"),
        ("phrase-based.json", lambda content: content[:500], "json, line 1: damaged"),
        (
            "phrase-based.json",
            lambda c: c.replace(b'"version": 1', b'"version": 2', 1),
            "version 2",
        ),
        ("weights.json", lambda content: content.replace(b'"LM1"', b'"LM5"'), "LM5"),
        ("weights.json", lambda content: content.replace(b": 6\n", b": 61\n"), "distortion limit"),
    ],
)
def test_a_damaged_model_is_refused_by_name(toy_model, tmp_path, name, damage, message):
    model = shutil.copytree(toy_model, tmp_path / "model")
    (model / name).write_bytes(damage((model / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        PhraseBasedSystem(model)


def test_a_model_of_the_first_format_gives_the_same_lists(tmp_path):
    """It has every component, and was trained on 25 pairs of the toy corpus."""
    stored = Path(__file__).with_name("format-1")
    shutil.unpack_archive(stored / "model.zip", tmp_path)
    expected = json.loads((stored / "lists.json").read_text())
    lists = PhraseBasedSystem(tmp_path, SearchOptions(nbest=3), raw=True).search(expected)
    for entries, pairs in zip(lists, expected.values(), strict=True):
        assert {e.text: e.score for e in entries} == pytest.approx(dict(pairs), abs=1e-4)


def test_a_full_disk_leaves_the_last_model(tmp_path):
    for lang, text in (("en", "a dog\na cat\n"), ("cs", "pes\nkočka\n")):
        (tmp_path / f"train.{lang}").write_text(text * 5)
    model, limits = tmp_path / "model", resource.getrlimit(resource.RLIMIT_FSIZE)
    train(tmp_path, "en", "cs", model, preset(operations=True, **QUICK))
    before = hash_content(tmp_path)
    for most_bytes in (10, 500, (model / "operation_symbols.npy").stat().st_size - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
        try:
            with pytest.raises(OSError, match="File too large"):
                train(tmp_path, "en", "cs", model, preset("basic", operations=True, **QUICK))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert hash_content(tmp_path) == before


def test_the_stored_hash_of_a_phrase_does_not_change():
    assert phrase_keys(np.array([[3, 70000, -1]], np.int32)).tolist() == [6793473094985932233]


def test_bad_options_are_refused(toy_model, small_data):
    for attempt, message in (
        (lambda: preset("moses"), "basic, tilde, abumatran"),
        (lambda: preset(reordering=["msd"]), "word, phrase, hierarchical"),
        (lambda: preset(bilingual_hidden=8), "need --bilingual"),
        (lambda: preset(vocabulary_size=500), "for the segmentation bpe"),
        (lambda: preset(max_phrase_length=17), "from 1 to 16"),
        (lambda: SearchOptions(distortion_limit=-1), "from 0 to 60"),
        (lambda: tune(toy_model, small_data, without=["osm"]), "operations"),
        (lambda: train(small_data, "en", "cs", toy_model, lm_texts=["-"]), "several times"),
        (lambda: PhraseBasedSystem(small_data), "smt train"),
    ):
        with pytest.raises(InputError, match=message):
            attempt()
