"""How sentences are put into batches, and that no result depends on it."""

import pytest
import torch

from fairseq_plugins.generators.batches import batch_limits
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.models.checkpoint import save_model
from fairseq_plugins.models.codec import Codec, Side
from fairseq_plugins.models.vocabulary import UNK, make_dictionary
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.subword_nmt import SubwordNmtSegmenter
from neural_helpers import (
    STOCK,
    random_lines,
    random_model,
    save_stock_model,
    watch_batches,
    word_codec,
)

CODEC = word_codec()
BRIEF = {"max_length_ratio": 0, "max_length_extra": 1}


def saved(path, codec, seed=0):
    model = random_model(codec, seed)
    model.decoder.output_bias.data[UNK] = 3
    save_model(path, model, codec)
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("model") / "model.pt", CODEC)


@pytest.fixture
def batches(monkeypatch):
    return watch_batches(monkeypatch)


@pytest.mark.parametrize("nbest", [1, 50])
def test_the_users_batch_size_holds_for_long_sentences_and_lists(model, batches, nbest):
    translator = Translator(model, SearchConfig(nbest=nbest, **BRIEF), batch_size=150, device="cpu")
    assert len(list(translator.translate(random_lines([30] * 160)))) == 160
    assert batches == [150, 10]


def test_the_users_batch_size_holds_for_scoring(model, batches):
    lines = random_lines([200] * 100)
    list(Translator(model, batch_size=100, device="cpu").score((line, "a") for line in lines))
    assert batches == [100]


@pytest.mark.parametrize(("nbest", "size"), [(1, 64), (50, 10)])
def test_the_default_batch_shrinks_to_fit_memory(model, batches, nbest, size):
    translator = Translator(model, SearchConfig(nbest=nbest, **BRIEF), device="cpu")
    list(translator.translate(random_lines([30] * 70)))
    assert max(batches) == size


def test_a_gpu_gets_larger_batches_by_default():
    cpu, gpu = (batch_limits(torch.device(name), None) for name in ("cpu", "cuda:1"))
    assert gpu.sentences >= 4 * cpu.sentences and gpu.row_positions >= 4 * cpu.row_positions


@pytest.mark.parametrize("arch", list(STOCK))
def test_a_stock_model_translates_beside_a_blank_line_as_alone(tmp_path, arch):
    save_stock_model(tmp_path / "model.pt", CODEC, arch)
    config = SearchConfig(beam=2, max_length_ratio=0, max_length_extra=4)
    translator = Translator(tmp_path / "model.pt", config)
    [alone], ([beside], [blank]) = (
        list(translator.search(lines)) for lines in (["a b c d"], ["a b c d", ""])
    )
    assert (beside.text, blank.text) == (alone[0].text, "")
    assert beside.log_probability == pytest.approx(alone[0].log_probability, abs=1e-4)


def test_an_ensemble_of_both_directions_is_refused(model, tmp_path):
    back = saved(tmp_path / "back.pt", Codec(CODEC.target, CODEC.source))
    with pytest.raises(InputError, match="back.pt is for cs to en, not en to cs"):
        Translator([model, back])


@pytest.mark.parametrize("order", [1, -1], ids=["words first", "pieces first"])
def test_a_neighbour_that_members_cut_differently_changes_no_attention(model, tmp_path, order):
    pipeline = Pipeline("en", "none", None, SubwordNmtSegmenter([], "0.2"))
    cutting = Codec(Side(pipeline, make_dictionary([*"abcd", "a@@", "b@@"])), CODEC.target)
    members = [model, saved(tmp_path / "pieces.pt", cutting, seed=1)][::order]
    config = SearchConfig(max_length_ratio=0, max_length_extra=4, attention=True)
    translator, lines = Translator(members, config, raw=True), ["x y z a", "ab ba aab", "c q"]
    for line, [entry] in zip(lines, translator.search(lines), strict=True):
        [[alone]] = translator.search([line])
        assert entry.text == alone.text
        torch.testing.assert_close(entry.parts[0].attention, alone.parts[0].attention)
