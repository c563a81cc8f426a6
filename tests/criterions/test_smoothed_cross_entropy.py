import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion

from fairseq_plugins.criterions.smoothed_cross_entropy import SmoothedCrossEntropy
from neural_helpers import random_lines, random_model, training_sample, word_codec


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_loss_and_gradients_equal_fairseqs(smoothing):
    codec = word_codec()
    model = random_model(codec).train()
    sample = training_sample(codec, random_lines([5, 1, 3]), random_lines([2, 6, 4], seed=1))
    results = []
    for criterion in (SmoothedCrossEntropy, LabelSmoothedCrossEntropyCriterion):
        loss, size, log = criterion(codec, False, smoothing)(model, sample)
        results.append((size, log, torch.autograd.grad(3 * loss, list(model.parameters()))))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
