import tracemalloc

import numpy as np
import pytest

import smt_oracle
from fairseq_plugins.smt import spill
from fairseq_plugins.smt.moses_export import export_moses
from fairseq_plugins.smt.phrase_scores import build_table
from fairseq_plugins.smt.settings import REORDERINGS, TrainingOptions
from fairseq_plugins.text.errors import InputError
from smt_helpers import aligned, build_model, random_corpus, read_tables


@pytest.mark.parametrize(("width", "part_size"), [(2, 1 << 18), (3, 7), (7, 50), (16, 1 << 18)])
def test_the_tables_are_those_of_the_definition(tmp_path, monkeypatch, width, part_size):
    monkeypatch.setattr(spill, "PART_SIZE", part_size)
    corpus = random_corpus(width, 60, "abc", "ABC", longest=11 if width == 16 else 8)
    options = TrainingOptions(max_phrase_length=width, reordering=REORDERINGS)
    export_moses(build_model(tmp_path / "model", corpus, options), tmp_path / "moses")
    table, expected = read_tables(tmp_path / "moses"), smt_oracle.phrase_table(corpus, width)
    assert table.keys() == expected.keys()
    for key, entry in table.items():
        assert entry["counts"] == expected[key]["counts"]
        assert entry["scores"] == pytest.approx(expected[key]["scores"][entry["links"]], rel=1e-4)
        assert entry["reordering"] == pytest.approx(expected[key]["reordering"], rel=1e-4)


def test_memory_does_not_grow_with_the_phrases(tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "PART_SIZE", 1000)
    monkeypatch.setattr("fairseq_plugins.smt.lexicon._FEWEST_WAITING", 1000)
    monkeypatch.setattr("fairseq_plugins.smt.phrase_scores.MAX_SENTENCE_LENGTH", 15)
    peaks, pairs = [], []
    for run, size in enumerate((10, 400, 3200)):  # The first run loads the compiled code.
        folder = tmp_path / str(run)
        corpus = aligned(random_corpus(1, size, longest=14), folder)
        tracemalloc.start()
        pairs.append(build_table(corpus, TrainingOptions(reordering=REORDERINGS), folder, folder))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert pairs[2] > 6 * pairs[1]
    assert peaks[2] < 1.5 * peaks[1]


def test_parts_keep_a_key_together_and_stay_small(tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "PART_SIZE", 20)
    keys = np.random.default_rng(0).integers(0, 2**64, 500, np.uint64)
    records = np.concatenate([keys, [keys[0]] * 90, keys[:50]]).view([("key", "u8")])
    waiting = spill.Spill(tmp_path / "spill", records.dtype)
    for block in np.array_split(records, 7):
        waiting.add(block)
    parts = [list(part) for part in waiting.parts()]
    assert max(len(block) for part in parts for block in part) <= 20
    parts = [np.sort(np.concatenate(part)["key"]) for part in parts]
    assert np.array_equal(np.concatenate(parts), np.sort(records["key"]))
    assert all(one[-1] < other[0] for one, other in zip(parts, parts[1:], strict=False))


def test_a_corpus_without_links_is_refused(tmp_path):
    with pytest.raises(InputError, match="no phrase pair"):
        build_model(tmp_path / "model", [(["a"], ["A"], [])], TrainingOptions())
    assert not list(tmp_path.iterdir())
