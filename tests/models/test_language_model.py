import pytest
import torch

from fairseq_plugins.models.language_model_output import ClassSoftmax

SIZES, FIRST = [1, 1, 4, 1, 7, 2], 2
TOKENS = FIRST + sum(SIZES)


def by_definition(softmax, features, vectors):
    """The whole distribution, from one ordinary softmax for each class."""
    logits = (features @ vectors.T + softmax.word_bias)[:, FIRST:]
    classes = softmax.classifier(features).log_softmax(1)
    parts = logits.split(SIZES, dim=1)
    return torch.cat([classes[:, [n]] + part.log_softmax(1) for n, part in enumerate(parts)], 1)


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("rows", [1, 40])
def test_values_and_gradients_are_those_of_the_definition(rows, scale):
    torch.manual_seed(rows)
    softmax = ClassSoftmax(5, SIZES, FIRST)
    torch.nn.init.normal_(softmax.word_bias)
    features = torch.randn(rows, 5, requires_grad=True)
    vectors = (scale * torch.randn(TOKENS, 5)).requires_grad_()
    tokens, weights = torch.randint(FIRST, TOKENS, (rows,)), torch.randn(rows)
    inputs = [features, vectors, *softmax.parameters()]
    found = softmax(features, vectors, tokens)
    expected = by_definition(softmax, features, vectors)[range(rows), tokens - FIRST]
    close = {"atol": 1e-5 * scale, "rtol": 1e-4}
    torch.testing.assert_close(found, expected, **close)
    gradients = (torch.autograd.grad(result @ weights, inputs) for result in (found, expected))
    torch.testing.assert_close(*gradients, **close)


def test_the_probabilities_of_all_tokens_sum_to_one():
    softmax, tokens = ClassSoftmax(5, SIZES, FIRST), torch.arange(FIRST, TOKENS)
    log_probs = softmax(torch.randn(1, 5).expand(len(tokens), -1), torch.randn(TOKENS, 5), tokens)
    assert log_probs.exp().sum().item() == pytest.approx(1)
