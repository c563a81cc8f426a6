import pytest
import torch
from fairseq import options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.models import build_model

from fairseq_plugins.generators.batches import search_all
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.steppers import Ensemble
from fairseq_plugins.models import embedding
from fairseq_plugins.models.codec import EOS, PAD
from fairseq_plugins.models.config import ARCHITECTURES, ConditionalGRUConfig
from fairseq_plugins.models.dropout import SequenceDropout, dropout_mask
from fairseq_plugins.models.products import RecurrentProduct
from fairseq_plugins.text.errors import InputError
from neural_helpers import VARIANTS, random_lines, random_model, training_sample, word_codec

CODEC = word_codec("a b c d e f g h ba ab")
SAMPLE = training_sample(CODEC, random_lines([5, 1, 3]), random_lines([2, 6, 4], seed=1))
DROPOUTS = [name for name in ConditionalGRUConfig.__dataclass_fields__ if name.endswith("dropout")]
every_variant = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)


def loss_of(model):
    logits, _ = model(**SAMPLE["net_input"])
    return torch.nn.functional.cross_entropy(logits.mT, SAMPLE["target"], ignore_index=PAD)


@every_variant
def test_deferred_gradients_equal_autograds_and_reach_every_parameter(variant):
    model = random_model(CODEC, **variant).double()
    parameters = dict(model.named_parameters())
    plain = torch.autograd.grad(loss_of(model.eval()), list(parameters.values()))
    deferred = torch.autograd.grad(loss_of(model.train()), list(parameters.values()))
    for name, expected, actual in zip(parameters, plain, deferred, strict=True):
        assert actual.abs().max() > 0, name
        torch.testing.assert_close(actual, expected)


@every_variant
def test_a_sentence_ignores_its_neighbours_and_the_side_of_its_padding(variant):
    model, inputs = random_model(CODEC, **variant), SAMPLE["net_input"]
    alone, _ = model(inputs["src_tokens"][1:2, :2], None, inputs["prev_output_tokens"][1:2])
    right = inputs["src_tokens"]
    left = torch.stack([row.roll(int((row == PAD).sum())) for row in right])
    for sources in (right, left):
        together, _ = model(sources, None, inputs["prev_output_tokens"])
        torch.testing.assert_close(together[1], alone[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", DROPOUTS)
def test_each_dropout_acts_in_training_only(name):
    expected = loss_of(random_model(CODEC))
    model = random_model(CODEC, **{name: 0.5})
    assert loss_of(model.eval()) == expected
    assert abs(loss_of(model.train()) - expected) > 1e-4


def test_dropout_has_the_asked_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    mask = dropout_mask((301, 333), 0.3, torch.empty(0))
    assert (mask == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert mask.mean() == pytest.approx(1, abs=0.01)


def test_variational_masks_differ_by_sentence_but_not_by_step():
    torch.manual_seed(0)
    dropped = SequenceDropout(variational=0.5)(torch.ones(2, 3, 50))
    product = RecurrentProduct(torch.eye(50), dropout=0.5)
    stepped = torch.stack([product(torch.ones(2, 50)) for _ in range(3)], dim=1)
    for masks in (dropped, stepped):
        assert (masks == masks[:, :1]).all()
        assert (masks[0] != masks[1]).any()


def test_forms_of_a_word_learn_from_each_other():
    codec = word_codec("▁kočka ▁kočky ▁ženy ▁pes")
    table = random_model(codec, affix_length=8).encoder.embed_tokens.train()
    before = table.weight.detach()
    table.weight[codec.source_dictionary.index("▁kočky")].sum().backward()
    torch.optim.SGD(table.parameters(), lr=0.1).step()
    moved = (table.weight != before).any(1).nonzero().flatten()
    assert codec.source_dictionary.string(moved) == "▁kočka ▁kočky ▁ženy"


def test_training_works_under_autocast():
    model = random_model(CODEC, **VARIANTS["deep-nematus-norm"]).train()
    with torch.autocast("cpu", torch.bfloat16):
        loss = loss_of(model)
    loss.backward()
    assert loss.item() == pytest.approx(loss_of(model).item(), abs=0.1)
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_search_is_the_same_when_the_vocabulary_is_too_large_for_tables(monkeypatch):
    model = random_model(CODEC, **VARIANTS["deep-nematus-norm"])
    sources = [[CODEC.read(line)] for line in random_lines([4, 2])]
    with_tables = search_all(Ensemble([model]), sources, SearchConfig())
    monkeypatch.setattr(embedding, "MAX_TABLE_ENTRIES", 0)
    without = search_all(Ensemble([model]), sources, SearchConfig())
    assert [best[0].tokens for best in without] == [best[0].tokens for best in with_tables]


def parse_model_options(*flags):
    arguments = ["data", "--task", "translation", *flags]
    args = options.parse_args_and_arch(options.get_training_parser(), arguments)
    return convert_namespace_to_omegaconf(args).model


@pytest.mark.parametrize("arch", ["cgru", *ARCHITECTURES])
def test_every_architecture_builds_takes_an_update_and_decodes(arch):
    torch.manual_seed(0)
    model = build_model(parse_model_options("--arch", arch), CODEC)
    before = loss_of(model.eval())
    before.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    torch.optim.SGD(model.parameters(), lr=0.001).step()
    assert loss_of(model) < before
    config = SearchConfig(beam=2, max_length_extra=0)
    [[best]] = search_all(Ensemble([model]), [[CODEC.read("a")]], config)
    assert best.tokens[-1] == EOS


def test_flags_override_an_architecture():
    cfg = parse_model_options("--arch", "uedin", "--layer-norm", "none", "--hidden-dim", "16")
    assert (cfg.layer_norm, cfg.hidden_dim, cfg.decoder_transition_depth) == ("none", 16, 8)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"decoder_transition_depth": 1}, "--decoder-transition-depth must be at least 2"),
        ({"dropout": 1.0}, "--dropout must be"),
        ({"tie_embeddings": "all"}, "--joint"),
    ],
)
def test_impossible_options_are_refused(wrong, message):
    with pytest.raises(InputError, match=message):
        random_model(word_codec("a b", "b a"), **wrong)
