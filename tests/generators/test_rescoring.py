import math

import pytest

from fairseq_plugins.generators import rescoring
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.nk_best import NkBestTranslator
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.lm.query import LanguageModel
from fairseq_plugins.models.checkpoint import save_model
from fairseq_plugins.models.codec import Codec, Side
from fairseq_plugins.models.direction import set_direction
from fairseq_plugins.models.vocabulary import UNK, make_dictionary
from fairseq_plugins.reranking.nbest import Hypothesis, format_nbest, parse_nbest
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.segmenters import SentencePieceSegmenter
from neural_helpers import random_lines, random_model, word_codec

WORDS = "ab ba aab bb c"
LINES = [*random_lines([4, 1, 7, 3, 5, 2]), ""]
LISTS = [
    [Hypothesis(text, {"old": 1.0}, -2.0) for text in random_lines([3, 0, 4, 3], WORDS, seed)]
    for seed in range(len(LINES))
]
SEARCH = {"beam": 20, "max_length_ratio": 0, "max_length_extra": 5}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """A word model, and two that cut the same text into pieces; the last writes backwards."""
    folder, words = tmp_path_factory.mktemp("models"), word_codec("a b c d e f g h", WORDS)
    segmenter = SentencePieceSegmenter.learn([WORDS.split()], 5)
    target = Side(Pipeline("cs", "none", None, segmenter), make_dictionary(segmenter.pieces))
    pieces = Codec(words.source, target)
    for seed, codec in enumerate((words, pieces, pieces)):
        model = random_model(codec, seed)
        model.decoder.output_bias.data[UNK] = -50
        set_direction(model, right_to_left=seed == 2)
        save_model(folder / f"{seed}.pt", model, codec)
    return sorted(folder.iterdir())


@pytest.mark.parametrize("number", range(3))
def test_the_feature_is_the_likelihood_of_each_pair(models, number, monkeypatch):
    monkeypatch.setattr(rescoring, "_WINDOW_ENTRIES", 10)
    translator = Translator(models[number])
    lists = rescoring.rescore(LISTS, translator.score_lists, "new", LINES)
    for line, old, new in zip(LINES, LISTS, lists, strict=True):
        assert [(h.text, h.score) for h in new] == [(h.text, h.score) for h in old]
        for entry, alone in zip(new, translator.score((line, h.text) for h in old), strict=True):
            expected = {"old": 1, "new": alone.log_probability, "new_normalised": alone.score}
            assert entry.features == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("lines", [LINES[:3], LINES * 2])
def test_unequal_counts_are_both_given(models, lines):
    with pytest.raises(InputError, match=f"has {len(lines)} lines for 7 lists"):
        list(rescoring.rescore(LISTS, Translator(models[0]).score_lists, "new", lines))


@pytest.mark.parametrize("direction", [[], ["--right-to-left"]])
def test_the_command_adds_an_ngram_model_of_tokenised_text(morphmt, tmp_path, direction):
    lm = tmp_path / "kn.arpa"
    morphmt("lm", "train", "--order", 2, "--out", lm, *direction, stdin="Pes , spí .\nPes .\n")
    result = morphmt("rescore", lm, "--lang", "cs", stdin="0 ||| Pes, spí. ||| a= 1 ||| 1\n")
    [[entry]] = parse_nbest(result.stdout.splitlines())
    expected = LanguageModel(lm).log10_prob(["Pes", ",", "spí", "."]) * math.log(10)
    assert entry.features == pytest.approx({"a": 1, "kn": expected, "kn_normalised": expected / 5})
    refused = morphmt("rescore", lm, "--source", lm, fails=True)
    assert "--source does not apply" in refused.stderr


def test_the_command_adds_a_translation_model(morphmt, models, tmp_path):
    write_lines(tmp_path / "source", LINES)
    text = "".join(f"{line}\n" for line in format_nbest(LISTS))
    result = morphmt("rescore", models[2], "--source", tmp_path / "source", stdin=text)
    expected = rescoring.rescore(LISTS, Translator(models[2]).score_lists, "2", LINES)
    for own, other in zip(parse_nbest(result.stdout.splitlines()), expected, strict=True):
        assert [h.features["2"] for h in own] == pytest.approx([h.features["2"] for h in other])


@pytest.mark.parametrize(("weight", "size"), [(0.0, 1), (0.5, 1), (0.5, 6), (1.0, 1), (0.8, 3)])
def test_rescored_search_finds_what_scoring_the_whole_beam_finds(models, weight, size):
    first, *rescorers = models
    config = SearchConfig(nbest=size, **SEARCH)
    found = NkBestTranslator(first, rescorers, config, rescorer_weight=weight).search(LINES)
    beams = Translator(first, SearchConfig(nbest=20, **SEARCH)).search(LINES)
    others = [Translator(path) for path in rescorers]
    for line, best, beam in zip(LINES, found, beams, strict=True):
        scores = [other.score((line, entry.text) for entry in beam) for other in others]
        totals = {
            entry.text: (1 - weight) * entry.score + weight * (one.score + two.score) / 2
            for entry, one, two in zip(beam, *scores, strict=True)
        }
        expected = sorted(totals.items(), key=lambda item: -item[1])[:size]
        assert [entry.text for entry in best] == [text for text, _ in expected]
        assert [entry.score for entry in best] == pytest.approx([s for _, s in expected], abs=1e-4)


def test_a_long_line_is_rescored_in_parts(models):
    translator = NkBestTranslator(
        models[0], models[1:], SearchConfig(**SEARCH), max_source_length=10
    )
    [[whole]] = translator.search(random_lines([25]))
    parts = [best for [best] in translator.search(" ".join(own.source) for own in whole.parts)]
    assert len(parts) > 2
    assert whole.text == " ".join(part.text for part in parts)
    assert whole.features["rescorer2"] == pytest.approx(sum(p.features["rescorer2"] for p in parts))


def test_only_a_factored_model_takes_inflections(models):
    with pytest.raises(InputError, match="only a factored model"):
        NkBestTranslator(models[0], inflections=3)
