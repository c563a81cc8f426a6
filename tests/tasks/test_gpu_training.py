"""Training on a GPU in each precision, and what the CPU makes of its checkpoints."""

import math

import pytest
import torch
from torch.nn.utils import parameters_to_vector

from fairseq_plugins.generators.language_scorer import LanguageScorer
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.tasks.language_training import train_language_model
from fairseq_plugins.tasks.training import train
from fairseq_plugins.text.lines import read_lines
from training_helpers import SMALL, last, updates

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

ARCHITECTURES = ["cgru_tiny", "class_lm_tiny"]
# Of the gradient, against the CPU's in fp32. Even in fp32, cuDNN's LSTM rounds to TF32.
TOLERANCES = {"fp32": 0.005, "bf16": 0.1, "fp16": 0.02}


@pytest.fixture
def text(copy_data):
    return copy_data.parent / "valid.cs"


@pytest.fixture
def fit(copy_data, text):
    """Train until `out` has had `limit` updates. Neither architecture has dropout."""

    def run(arch, out, limit, *more, **options):
        flags = [*SMALL, "--max-update", limit, "--lr", "0.01", "--lr-scheduler", "fixed"]
        flags += ["--warmup-updates", "0", *more]
        if arch == "class_lm_tiny":
            options |= {"segmentation": "words"}
            train_language_model([text], text, "cs", out, arch, flags, **options)
        else:
            train(copy_data, out, arch, flags, **options)
        assert updates(out) == limit
        return last(out)

    return run


def first_moments(checkpoint):
    states = checkpoint["last_optimizer_state"]["state"].values()
    return parameters_to_vector(state["exp_avg"] for state in states)


def dev_loss(checkpoint):
    return float(checkpoint["extra_state"]["val_loss"])


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_gpu_learns_as_the_cpu_does_and_hands_over_to_it(arch, precision, fit, tmp_path):
    out, on_gpu = tmp_path / "gpu", {"gpus": 1, "precision": precision}
    exact = first_moments(fit(arch, tmp_path / "cpu", 1, gpus=0))
    first = fit(arch, out, 1, **on_gpu)
    assert 0 < (first_moments(first) - exact).norm() / exact.norm() < TOLERANCES[precision]

    later = fit(arch, out, 6, **on_gpu)
    # fairseq takes loss scaling for another optimiser, and resetting that restarts the count.
    more = [6, "--reset-optimizer"] if precision == "fp16" else [12]
    resumed = fit(arch, out, *more, gpus=0)
    assert dev_loss(first) > dev_loss(later) > dev_loss(resumed)


@pytest.mark.parametrize("precision", TOLERANCES)
def test_a_model_from_a_gpu_translates_alike_on_the_cpu(precision, fit, text, tmp_path):
    fit("cgru_tiny", tmp_path, 6, gpus=1, precision=precision)
    lines = list(read_lines(text))
    on_cpu, on_gpu = (Translator(tmp_path, device=device) for device in ("cpu", "cuda"))
    assert all(on_cpu.translate(lines))
    scores = [
        [entry.log_probability for entry in own.score(zip(lines, lines, strict=True))]
        for own in (on_cpu, on_gpu)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


@pytest.mark.parametrize("precision", TOLERANCES)
def test_a_language_model_from_a_gpu_scores_alike_on_the_cpu(precision, fit, text, tmp_path):
    bits = dev_loss(fit("class_lm_tiny", tmp_path, 6, gpus=1, precision=precision))
    lines, model = list(read_lines(text)), tmp_path / "checkpoint_last.pt"
    on_cpu, on_gpu = (LanguageScorer(model, device) for device in ("cpu", "cuda"))
    expected = list(on_gpu.log_probabilities(lines))
    assert list(on_cpu.log_probabilities(lines)) == pytest.approx(expected, abs=1e-4)
    assert math.log2(on_cpu.perplexity(lines).perplexity) == pytest.approx(bits, abs=0.002)
