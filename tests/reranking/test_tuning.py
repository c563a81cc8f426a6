import numpy as np
import pytest

from fairseq_plugins.evaluation.metrics import METRIC_NAMES, make_metric
from fairseq_plugins.reranking.named_tuning import decoder_weights, tune_nbest
from fairseq_plugins.reranking.nbest import Hypothesis, read_nbest
from fairseq_plugins.reranking.rerank import oracle, rerank
from fairseq_plugins.reranking.smoothing import expected_gain
from fairseq_plugins.reranking.tuning import TUNERS, make_tuner, tune_decoder
from fairseq_plugins.reranking.tuning_set import Candidates, MergedLists
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_parallel

NAMES = ["wrong", "lost", "noise", "constant"]
NOISE_ONLY = np.array([0.0, 0.0, 1.0, 0.5])


def reranked_score(lists, references, weights, metric):
    return metric.corpus_score([found[0].text for found in rerank(lists, weights)], references)


def tuning_set(lists, references, metric):
    merged = MergedLists(references, metric)
    merged.add([Candidates.of(hypotheses, NAMES) for hypotheses in lists])
    return merged.tuning_set()


@pytest.mark.parametrize("tuner", TUNERS)
@pytest.mark.parametrize("spec", [*METRIC_NAMES, "8*bleu-ter"])
def test_tuning_gets_most_of_the_way_to_the_oracle_on_new_sentences(noisy_lists, tuner, spec):
    metric = make_metric(spec)
    fitter = make_tuner(tuner, **({"restarts": 1} if tuner == "mert" else {}))
    weights = tune_nbest(*noisy_lists(), metric, fitter)
    lists, references = noisy_lists(seed=1)
    best = oracle(lists, references, metric)
    gain = reranked_score(lists, references, weights, metric) - best.first_score
    assert gain / (best.score - best.first_score) > 0.65


@pytest.mark.parametrize("tuner", TUNERS)
def test_a_constant_feature_is_flagged_and_harmless(noisy_lists, tmp_path, caplog, tuner):
    (lists, references), metric = noisy_lists(), make_metric("bleu")
    tune_nbest(lists, references, metric, make_tuner(tuner)).save(tmp_path / "w.json")
    assert "not tuned: constant\n" in caplog.text
    weights = Weights.load(tmp_path / "w.json")
    assert weights.features["constant"] == 0
    per_word = np.array([1e4 * weights.features["wrong"], 1e-2 * weights.features["lost"]])
    assert (per_word < 0).all()
    assert 0.3 < per_word[0] / per_word[1] < 3
    assert reranked_score(lists, references, weights, metric) == weights.settings["tuning_score"]


@pytest.mark.parametrize("tuner", TUNERS)
@pytest.mark.parametrize("texts", [["a b c d"], ["", "a b c d"], ["x", "y"], ["", ""]])
def test_lists_with_nothing_to_learn_give_finite_weights(tuner, texts):
    for step in (0, 1):
        lists = [[Hypothesis(text, {"f": step * n}) for n, text in enumerate(texts)]]
        weights = tune_nbest(lists, [["a b c d"]], make_metric("bleu"), make_tuner(tuner))
        assert np.isfinite(weights.features["f"])


@pytest.mark.parametrize("spec", ["bleu", "chrf-2*ter"])
def test_the_smoothed_metric_has_the_right_gradient_and_limit(noisy_lists, spec):
    lists = tuning_set(*noisy_lists(), make_metric(spec))
    features, point = lists.standardized_features(), np.array([-0.5, 0.3, 0.8])

    def gain(at):
        return expected_gain(lists, features, at)[0]

    numerical = [(gain(point + shift) - gain(point - shift)) / 2e-5 for shift in 1e-5 * np.eye(3)]
    assert expected_gain(lists, features, point)[1] == pytest.approx(numerical, rel=1e-4)
    weights = lists.restore(point, np.zeros(4), rescale=False)
    assert gain(1e6 * point) == pytest.approx(lists.score(weights))


def test_the_pull_holds_weights_near_the_prior_whatever_the_metrics_scale(noisy_lists):
    def fit(spec, pull):
        lists = tuning_set(*noisy_lists(), make_metric(spec))
        weights = make_tuner("expected", pull=pull, prior=NOISE_ONLY).fit(lists, np.zeros(4))
        return np.linalg.norm(lists.standardize(weights - NOISE_ONLY))

    assert fit("bleu", 1e4) < 0.01 < fit("bleu", 10) < fit("bleu", 1)
    assert fit("50*bleu", 10) == pytest.approx(fit("bleu", 10), rel=1e-3)


class Decoder:
    """Returns only the few best of a large space, so one round sees little of it."""

    def __init__(self, lists, size):
        self.space = [Candidates.of(hypotheses, NAMES) for hypotheses in lists]
        self.size, self.calls = size, 0

    def __call__(self, weights):
        self.calls += 1
        for found in self.space:
            yield found.select(np.argsort(-found.features @ weights)[: self.size].tolist())


@pytest.mark.parametrize("tuner", TUNERS)
def test_the_outer_loop_reports_what_the_decoder_really_scores(noisy_lists, tuner):
    (lists, references), metric = noisy_lists(size=40), make_metric("bleu")
    decoder = Decoder(lists, size=3)
    tuned = tune_decoder(decoder, references, metric, make_tuner(tuner), NAMES, NOISE_ONLY)
    assert decoder.calls < 20
    texts = [found.texts[0] for found in decoder(tuned.weights)]
    assert tuned.score == metric.corpus_score(texts, references)
    best = oracle(lists, references, metric)
    assert tuned.start_score == best.first_score
    assert (tuned.score - best.first_score) / (best.score - best.first_score) > 0.75
    assert tuned.constant == ["constant"]
    assert tuned.weights[3] == 0.5


def test_the_outer_loop_keeps_the_start_if_tuning_makes_things_worse(noisy_lists):
    class Contrary:
        def fit(self, lists, start):
            return -start

    (lists, references), start = noisy_lists(), np.array([-1e-4, -1e2, 0, 0])
    decoder = Decoder(lists, size=2)
    tuned = tune_decoder(decoder, references, make_metric("ter"), Contrary(), NAMES, start, 1)
    assert decoder.calls == 2
    assert tuned.weights.tolist() == start.tolist()


def test_merging_keeps_each_pair_of_text_and_features_once():
    merged = MergedLists([["a b"], ["c"]], make_metric("bleu"))
    other = Candidates(["c"], np.array([[9.0]]))
    assert merged.add([Candidates(["a", "a"], np.array([[1.0], [1.0]])), other]) == 2
    assert merged.add([Candidates(["a", "a", "a b"], np.array([[1.0], [2.0], [1.0]])), other]) == 2
    lists = merged.tuning_set()
    assert lists.sizes.tolist() == [3, 1]
    assert lists.features[:, 0].tolist() == [1, 2, 1, 9]
    assert lists.statistics[:, 0].tolist() == [1, 1, 2, 1]


def test_unknown_tuners_and_options_are_refused():
    with pytest.raises(InputError, match="choose from mert, mira, expected"):
        make_tuner("pro")
    with pytest.raises(InputError, match="mira has no option restarts"):
        make_tuner("mira", restarts=3)


def test_moses_weights_are_recovered_from_its_totals(shared_data):
    lists = list(read_nbest(shared_data / "moses-nbest" / "NBEST"))
    for before, after in zip(lists, rerank(lists, decoder_weights(lists)), strict=True):
        assert [h.score for h in after] == pytest.approx([h.score for h in before], abs=0.01)


@pytest.mark.parametrize("tuner", TUNERS)
def test_tuning_improves_on_moses_starting_weights(shared_data, tuner):
    folder, metric = shared_data / "moses-nbest", make_metric("bleu")
    lists = list(read_nbest(folder / "NBEST"))
    references = list(read_parallel(*folder.glob("REF.?")))
    start = Weights.from_vector(list(lists[0][0].features), np.loadtxt(folder / "init.opt")[0])
    weights = tune_nbest(lists, references, metric, make_tuner(tuner), start)
    before, after = (reranked_score(lists, references, w, metric) for w in (start, weights))
    assert after > before
