import math

import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from fairseq.logging import metrics

from fairseq_plugins.criterions.factored_cross_entropy import FactoredCrossEntropy
from fairseq_plugins.models.vocabulary import PAD
from fairseq_plugins.text.errors import InputError
from neural_helpers import factored, random_model, random_sample, word_codec

CODEC = factored(word_codec())


def test_the_loss_is_the_sum_of_each_factors_and_both_are_logged():
    model, sample = random_model(CODEC, model="factored").train(), random_sample(CODEC)
    words, tags, *classes = CODEC.target_factors
    logits = model(**sample["net_input"])[0].split([len(words), len(tags)], -1)
    (word_loss, word_nll), (tag_loss, tag_nll) = (
        label_smoothed_nll_loss(own.log_softmax(-1), of[sample["target"]], 0.1, PAD)
        for own, of in zip(logits, classes, strict=True)
    )
    loss, tokens, log = FactoredCrossEntropy(CODEC, False, 0.1)(model, sample)
    results = [
        (total, torch.autograd.grad(total, list(model.parameters())))
        for total in (loss, word_loss + tag_loss)
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)

    with metrics.aggregate(new_root=True) as meters:
        FactoredCrossEntropy.reduce_metrics([log, log])
    nlls = {"word_loss": word_nll, "tag_loss": tag_nll, "nll_loss": word_nll + tag_nll}
    for name, nll in nlls.items():
        bits = nll.item() / tokens / math.log(2)
        assert meters.get_smoothed_value(name) == pytest.approx(bits, abs=0.001)


def test_a_model_without_factors_is_refused():
    with pytest.raises(InputError, match="needs a factored architecture"):
        FactoredCrossEntropy(CODEC, False, 0.1)(random_model(CODEC), random_sample(CODEC))
