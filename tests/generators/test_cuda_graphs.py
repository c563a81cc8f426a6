"""Without a GPU, graphs are played by a stand-in that keeps to their rules."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from fairseq_plugins.generators import cuda_graphs
from fairseq_plugins.generators.batches import score_all, search_all
from fairseq_plugins.generators.beam_search import Demands, SearchConfig
from fairseq_plugins.generators.constraints import Speller, TokenConstraint
from fairseq_plugins.generators.shortlist import Shortlist, ShortlistOptions
from fairseq_plugins.generators.steppers import Ensemble
from fairseq_plugins.models.precision import full_precision
from fairseq_plugins.text.documents.segments import Phrase
from fairseq_plugins.text.errors import InputError
from neural_helpers import CASES, PLAIN, random_lines, random_model

LINES = random_lines([1, 8, 4, 2])
SEARCH = SearchConfig(nbest=4, max_length_ratio=0.5, max_length_extra=3, attention=True)
NAMES = ["cgru-deep-nematus-norm", "bahdanau", "lstm-kit", "lstm-plain", "gcn", "factored-separate"]
# A graph can neither hand a value to Python, nor take one in, nor size a tensor by its contents.
FORBIDDEN_TAGS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
FORBIDDEN = ("aten::item", "aten::is_nonzero", "aten::lift_fresh", "aten::nonzero", "aten::unique")


class Tape(TorchDispatchMode):
    """Replays operations on the tensors that they were recorded with, and runs no model code."""

    replays = 0

    def __init__(self):
        super().__init__()
        self.operations, self.overwritten = [], []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation._schema.name
        assert name == "aten::index" or not FORBIDDEN_TAGS.intersection(operation.tags), name
        assert not name.startswith(FORBIDDEN), name
        if operation._schema.is_mutable:
            self.overwritten.append((args[0], args[0].clone()))
        result = operation(*args, **kwargs or {})
        self.operations.append((operation, args, kwargs or {}, result))
        return result

    def replay(self):
        Tape.replays += 1
        for operation, args, kwargs, result in self.operations:
            again = operation(*args, **kwargs)
            for old, new in zip(tree_leaves(result), tree_leaves(again), strict=True):
                if old.data_ptr() != new.data_ptr():
                    old.copy_(new)


def record(work):
    first = work()
    with Tape() as tape:
        outputs = work()
    for tensor, before in reversed(tape.overwritten):  # Recording must leave no trace.
        tensor.copy_(before)
    return first, lambda: tape.replay() or outputs


@pytest.fixture(
    params=[
        "played",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
        ),
    ]
)
def to_gpu(request, monkeypatch):
    """The played GPU takes every branch that is not for a CPU."""

    def move(model):
        if request.param == "cuda":
            return model.cuda()
        monkeypatch.setattr(torch.Tensor, "is_cpu", property(lambda _: False), raising=False)
        monkeypatch.setattr(cuda_graphs, "Recorder", lambda _: record)
        return model

    before = Tape.replays
    yield move
    assert request.param == "cuda" or Tape.replays > before


def assert_same(lists, expected_lists):
    for path, expected in zip(sum(lists, []), sum(expected_lists, []), strict=True):
        assert path.tokens == expected.tokens
        assert path.log_probs == pytest.approx(expected.log_probs, abs=1e-3)
        torch.testing.assert_close(path.attention, expected.attention, atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", NAMES)
def test_a_gpu_searches_and_scores_as_a_cpu_does_with_and_without_graphs(name, to_gpu):
    codec, settings = CASES[name]
    model, sources = random_model(codec, **settings), [[codec.read(line)] for line in LINES]
    expected = search_all(Ensemble([model]), sources, SEARCH)
    targets = [[path.tokens for path in paths] for paths in expected]
    model = to_gpu(model)
    for graphs in (False, True):
        ensemble = Ensemble([model], cuda_graphs=graphs)
        assert_same(search_all(ensemble, sources, SEARCH, batch_size=3), expected)
        assert_same(score_all(ensemble, sources, targets, attention=True), expected)


def test_graphs_serve_an_ensemble_with_a_shortlist(to_gpu, tmp_path):
    (tmp_path / "lex").write_text("g a 0.5\nh b 0.5\nab c 1\n")
    shortlist = Shortlist(ShortlistOptions(tmp_path / "lex", frequent=6), PLAIN)
    models = [random_model(PLAIN, **CASES[name][1]) for name in ("cgru-shallow", "lstm-kit")]
    sources = [[PLAIN.read(line)] * 2 for line in LINES]
    expected = search_all(Ensemble(models, shortlist=shortlist), sources, SEARCH)
    ensemble = Ensemble(list(map(to_gpu, models)), shortlist=shortlist, cuda_graphs=True)
    assert_same(search_all(ensemble, sources, SEARCH), expected)


def test_graphs_serve_a_search_with_constraints(to_gpu):
    speller, model = Speller(PLAIN.target), random_model(PLAIN)
    automaton = speller.automaton((Phrase({("ab",): 0.0}, {("ba",): 0.0, ("c",): -1.0}),))
    constraints = [[TokenConstraint(automaton, range(1))], []] * 2
    job = [[PLAIN.read(line)] for line in LINES], SEARCH, None
    demands = Demands(constraints, [False] * len(LINES), speller.bonds)
    expected = search_all(Ensemble([model]), *job, demands)
    assert [paths[0].met for paths in expected] == [1, 0, 1, 0]
    assert_same(search_all(Ensemble([to_gpu(model)], cuda_graphs=True), *job, demands), expected)


def test_graphs_are_refused_on_a_cpu():
    with pytest.raises(InputError, match="need a GPU"):
        Ensemble([random_model(PLAIN)], cuda_graphs=True)


class OneDevice(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        assert all(tensor.is_meta for tensor in tensors if tensor.dim()), operation
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("name", ["cgru-shared", "bahdanau-norm-factors", "lstm-kit"])
def test_no_tensor_of_a_step_stays_on_the_cpu(name, monkeypatch):
    """The meta device has no values, which parses and factored outputs need for their shapes."""
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda _: False)  # It knows no meta device.
    codec, settings = CASES[name]
    model = random_model(codec, **settings).to("meta")

    def numbers(*shape):
        return torch.empty(shape, dtype=torch.long, device="meta")

    with torch.inference_mode(), OneDevice():
        stepper = model.stepper(full_precision, 5)
        state = stepper.start(numbers(2, 3), numbers(2, 3, 4), numbers(2, 8))
        state = stepper.select(stepper.step(numbers(2), state)[2], numbers(5))
        log_probs, attention, _ = stepper.step(numbers(5), state)
    assert (log_probs.shape, attention.shape) == ((5, 8), (5, 3))
