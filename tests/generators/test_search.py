import math
from itertools import product

import numpy as np
import pytest
import torch
from fairseq.sequence_generator import SequenceGenerator

from fairseq_plugins.generators.batches import score_all, search_all
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.extensions import best_extensions
from fairseq_plugins.generators.steppers import Ensemble
from fairseq_plugins.models.vocabulary import EOS, UNK
from fairseq_plugins.text.errors import InputError
from neural_helpers import (
    STOCK,
    VARIANTS,
    assert_same_paths,
    random_lines,
    random_model,
    stock_model,
    training_sample,
    word_codec,
)

CODEC = word_codec()
LINES = random_lines([1, 30, 4, 9, 2, 17, 6, 12])


def make_model(name, seed=0):
    if name in VARIANTS:
        return random_model(CODEC, seed, **VARIANTS[name])
    return stock_model(CODEC, name, seed)


@pytest.fixture(
    params=["shallow", "deep-nematus-norm", *STOCK, "deep-marian-norm+lstm+transformer"]
)
def models(request):
    return [make_model(name) for name in request.param.split("+")]


def sources_of(lines, members=1):
    return [[CODEC.read(line)] * members for line in lines]


def test_results_do_not_depend_on_the_batch(models):
    config = SearchConfig(nbest=5, attention=True, max_length_ratio=0.5, max_length_extra=3)
    sources = sources_of(LINES, len(models))
    alone, *batched = (search_all(Ensemble(models), sources, config, size) for size in (1, 3, 8))
    for lists in batched:
        for line, paths, expected_paths in zip(LINES, lists, alone, strict=True):
            assert len(paths) == 5
            for path, expected in zip(paths, expected_paths, strict=True):
                assert path.tokens == expected.tokens
                assert path.log_probs == pytest.approx(expected.log_probs, abs=1e-4)
                assert path.attention.shape == (len(path.tokens), len(line.split()) + 1)
                torch.testing.assert_close(path.attention, expected.attention, atol=1e-4, rtol=0)
                torch.testing.assert_close(path.attention.sum(1), torch.ones(len(path.tokens)))


def test_a_blank_line_that_gives_up_its_row_changes_no_neighbour(models):
    """Two rows go into the first step, and two come out, both of one sentence."""
    ensemble, sources = Ensemble(models), sources_of(["a b c d", ""], len(models))
    config = SearchConfig(beam=2, nbest=2, max_length_ratio=0, max_length_extra=4, attention=True)
    together = search_all(ensemble, sources, config)
    assert_same_paths(together, search_all(ensemble, sources, config, batch_size=1))
    targets = [[path.tokens for path in paths] for paths in together]
    assert_same_paths(together, score_all(ensemble, sources, targets, attention=True))


def test_a_list_that_branches_as_another_ends_is_scored_as_alone(models):
    ensemble, sources = Ensemble(models), sources_of(["a b c d", "h g"], len(models))
    targets = [list(map(CODEC.target.encode, own)) for own in (["a b c", "a d e"], ["f"])]
    together, alone = (score_all(ensemble, sources, targets, True, size) for size in (2, 1))
    assert_same_paths(together, alone)


@pytest.mark.parametrize("limit", [3, 20])
def test_search_and_scorer_agree_also_when_cut_off(models, limit):
    ensemble, sources = Ensemble(models), sources_of(LINES, len(models))
    config = SearchConfig(max_length_ratio=0, max_length_extra=limit, min_length=3, attention=True)
    found = [paths[0] for paths in search_all(ensemble, sources, config)]
    scored = score_all(ensemble, sources, [[path.tokens] for path in found], attention=True)
    for path, [again] in zip(found, scored, strict=True):
        assert 3 <= len(path.tokens) - 1 <= limit
        assert sum(again.log_probs) == pytest.approx(sum(path.log_probs), abs=1e-4)
        torch.testing.assert_close(again.attention, path.attention, atol=1e-4, rtol=0)


def test_the_scorer_gives_the_mean_of_the_probabilities_of_training(models):
    source_lines, target_lines = random_lines([6, 4, 1]), random_lines([2, 7, 3], seed=1)
    sample = training_sample(CODEC, source_lines, target_lines)
    mean = sum(model(**sample["net_input"])[0].softmax(-1) for model in models) / len(models)
    expected = mean.log().gather(2, sample["target"][..., None])[..., 0].tolist()
    targets = [[CODEC.target.encode(line)] for line in target_lines]
    scored = score_all(Ensemble(models), sources_of(source_lines, len(models)), targets)
    for [path], row in zip(scored, expected, strict=True):
        assert path.log_probs == pytest.approx(row[: len(path.tokens)], abs=1e-4)


@pytest.mark.parametrize("length_penalty", [0.0, 0.6, 1.0])
def test_a_wide_beam_ranks_all_translations_as_brute_force_does(length_penalty):
    codec = word_codec("a b")
    ensemble, source = Ensemble([random_model(codec)]), [codec.read("a b b")]
    words = range(UNK, len(codec.target_dictionary))
    everything = [[*t, EOS] for length in (1, 2, 3) for t in product(words, repeat=length)]
    [scored] = score_all(ensemble, [source], [everything])
    scored.sort(key=lambda path: -sum(path.log_probs) / len(path.tokens) ** length_penalty)
    config = SearchConfig(
        nbest=100, length_penalty=length_penalty, max_length_ratio=1, max_length_extra=0
    )
    [found] = search_all(ensemble, [source], config)
    assert [path.tokens for path in found] == [path.tokens for path in scored]


def test_greedy_search_equals_fairseqs():
    model = make_model("deep-nematus-norm")
    model.decoder.output_bias.data[0] = -50  # fairseq's search may emit the start symbol.
    sample = training_sample(CODEC, LINES, LINES)
    del sample["net_input"]["prev_output_tokens"]
    stock = SequenceGenerator([model], CODEC.target_dictionary, beam_size=1, max_len_b=9)
    config = SearchConfig(beam=1, max_length_ratio=0, max_length_extra=9)
    ours = search_all(Ensemble([model]), sources_of(LINES), config)
    expected = [best[0]["tokens"].tolist() for best in stock.generate([model], sample)]
    assert [best[0].tokens for best in ours] == expected


def test_only_an_empty_source_gets_an_empty_translation():
    model = make_model("shallow")
    model.decoder.output_bias.data[EOS] = 20
    empty, other = search_all(Ensemble([model]), sources_of(["", "a"]), SearchConfig(nbest=3))
    assert [path.tokens for path in empty] == [[EOS]]
    assert [len(path.tokens) for path in other] == [2, 2, 2]


def test_the_unknown_symbol_can_be_penalised():
    model = make_model("shallow")
    model.decoder.output_bias.data[UNK] = 20
    for penalty in (0, 100):
        [[best]] = search_all(
            Ensemble([model]), sources_of(["a"]), SearchConfig(unk_penalty=penalty)
        )
        assert (UNK in best.tokens) == (penalty == 0)


def test_a_diverged_model_is_reported():
    model = make_model("shallow")
    model.decoder.output_bias.data[:] = math.nan
    with pytest.raises(InputError, match="diverged"):
        search_all(Ensemble([model]), sources_of(["a"]), SearchConfig())


@pytest.mark.parametrize("seed", range(20))
def test_the_best_extensions_are_those_that_sorting_finds(seed):
    draw = np.random.default_rng(seed)
    sentences = np.sort(draw.integers(0, 4, 9))
    log_probs, totals = draw.normal(size=(9, 6)).astype(np.float32), draw.normal(size=9)
    log_probs[draw.random((9, 6)) < 0.4] = -math.inf
    places = draw.integers(1, 12, 4)
    scores, expected = totals[:, None] + log_probs, []
    for sentence, count in enumerate(places):
        cells = [c for c in np.ndindex(9, 6) if sentences[c[0]] == sentence]
        ranked = sorted(cells, key=lambda cell: -scores[cell])[:count]
        expected += [cell for cell in ranked if scores[cell] > -math.inf]
    assert (
        list(zip(*best_extensions(log_probs, totals, sentences, places), strict=True)) == expected
    )


@pytest.mark.parametrize(
    "wrong",
    [{"beam": 1001}, {"length_penalty": math.nan}, {"max_length_ratio": math.inf}],
    ids=str,
)
def test_settings_past_the_limits_are_refused(wrong):
    with pytest.raises(InputError):
        SearchConfig(**wrong)
