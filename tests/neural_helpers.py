"""Small models with random weights, for tests that need no training."""

import random
from argparse import Namespace

import pytest
import torch
from fairseq.models import ARCH_CONFIG_REGISTRY, ARCH_MODEL_REGISTRY

from fairseq_plugins.generators.steppers import Ensemble
from fairseq_plugins.models.annotations import SourceAnnotations
from fairseq_plugins.models.architectures import MODELS
from fairseq_plugins.models.checkpoint import save_model, write_checkpoint
from fairseq_plugins.models.codec import Codec, Side, pad_annotations, pad_sequences
from fairseq_plugins.models.vocabulary import EOS, make_dictionary, own_symbols
from fairseq_plugins.morphology.conllu import Word
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.text.pipeline import Pipeline

DEEP = {"encoder_transition_depth": 3, "decoder_transition_depth": 4}
VARIANTS = {
    "shallow": {},
    "untied": {"tie_embeddings": "none"},
    "deep": DEEP,
    "deep-nematus-norm": DEEP | {"layer_norm": "nematus"},
    "deep-marian-norm": DEEP | {"layer_norm": "marian", "tie_embeddings": "none"},
    "shared": {"layer_norm": "marian", "tie_embeddings": "all", "affix_length": 3},
}


def word_codec(source="a b c d e f g h", target=None):
    return Codec(
        Side(Pipeline("en", "none"), make_dictionary(source.split())),
        Side(Pipeline("cs", "none"), make_dictionary((target or source).split())),
    )


class PairPipeline(FactoredPipeline):
    """Its text is already symbols, written `word/tag`."""

    __init__, encode = Pipeline.__init__, Pipeline.encode

    def factors(self, symbol):
        return tuple(symbol.split("/"))


class RandomAnnotations(SourceAnnotations):
    """Gives each line heads, labels and tags of its own, always the same."""

    def annotate(self, line, tokens, piece_counts):
        draw = random.Random(line)
        heads = [draw.randint(0, len(tokens)) for _ in tokens]
        words = [
            Word(t, t, draw.choice("xy"), "_", h, draw.choice("xy"))
            for t, h in zip(tokens, heads, strict=True)
        ]
        return self.encode(words, piece_counts)


def annotated(codec, factors=()):
    values = make_dictionary(["=x", "=y"])
    annotations = RandomAnnotations(values, dict.fromkeys(factors, values))
    return Codec(codec.source, codec.target, annotations)


def factored(codec, pairs="a/N a/V b/N ba/N|Pl ba/V|Pl c/_ d/_"):
    target = Side(PairPipeline("cs", "none"), make_dictionary(pairs.split()))
    return Codec(codec.source, target, codec.source_annotations)


PLAIN = word_codec("a b c d e f g h ba ab")
PARSED, FACTORED = annotated(PLAIN), factored(PLAIN)
WITH_FACTORS = annotated(PLAIN, ["upos", "deprel"])
MARIAN, UNTIED = {"layer_norm": "marian"}, {"tie_embeddings": "none"}
BAHDANAU = {"model": "bahdanau", "maxout_dim": 5}
LSTM = {"model": "gated_lstm", "coverage_dim": 4}
# A codec and the options of `random_model`, for every architecture and its variants.
CASES = {f"cgru-{name}": (PLAIN, variant) for name, variant in VARIANTS.items()} | {
    "cgru-factors": (WITH_FACTORS, MARIAN),
    "bahdanau": (PLAIN, BAHDANAU | UNTIED),
    "bahdanau-norm-factors": (WITH_FACTORS, BAHDANAU | MARIAN),
    "lstm-kit": (PLAIN, LSTM | UNTIED),
    "lstm-plain": (PLAIN, LSTM | MARIAN | {"context_gate": "off", "coverage": "none"}),
    "lstm-accumulated-factors": (
        WITH_FACTORS,
        LSTM | {"coverage": "accumulated", "decoder_layers": 1, "layer_norm": "nematus"},
    ),
    "gcn": (PARSED, {"model": "gcn"}),
    "gcn-norm-factors": (WITH_FACTORS, MARIAN | {"model": "gcn"}),
    "factored-separate": (FACTORED, UNTIED | {"model": "factored", "affix_length": 3}),
    "factored-shared-factors": (
        factored(WITH_FACTORS),
        MARIAN | {"model": "factored", "output_layers": "shared"},
    ),
}


def random_model(codec, seed=0, model="cgru", **options):
    """Every parameter is moved off its start, so that gains and biases matter too."""
    torch.manual_seed(seed)
    cfg = MODELS[model].config_class(**{"embed_dim": 8, "hidden_dim": 12} | options)
    model = MODELS[model].build_model(cfg, codec)
    with torch.no_grad():
        model.decoder.output_bias.zero_()[EOS] = -1  # Or all translations would be one word long.
        for parameter in model.parameters():
            parameter.add_(0.2 * torch.randn_like(parameter))
    return model.eval()


ONE_LAYER = {"encoder_ffn_embed_dim": 16, "encoder_layers": 1, "decoder_layers": 1}
CONVOLUTION = {"conv_type": "dynamic", "kernel_size_list": [3]}
STOCK = {
    "lstm": {"encoder_bidirectional": True, "decoder_out_embed_dim": 8},
    "transformer": ONE_LAYER,
    "lightconv": ONE_LAYER
    | {"weight_softmax": True}
    | {f"{side}coder_{name}": own for side in ("en", "de") for name, own in CONVOLUTION.items()},
}


def _stock_options(arch, **options):
    sizes = {"encoder_embed_dim": 16, "decoder_embed_dim": 16}
    args = Namespace(arch=arch, _name=arch, criterion="", **sizes | STOCK[arch] | options)
    ARCH_CONFIG_REGISTRY[arch](args)
    return args


def stock_model(codec, arch, seed=0, **options):
    """One of fairseq's own."""
    torch.manual_seed(seed)
    return ARCH_MODEL_REGISTRY[arch].build_model(_stock_options(arch, **options), codec).eval()


def save_stock_model(path, codec, arch, seed=0, **options):
    save_model(path, random_model(codec), codec)
    checkpoint, model = torch.load(path), stock_model(codec, arch, seed, **options)
    codec.stamp(model)
    checkpoint["model"] = model.state_dict()
    checkpoint["cfg"]["model"] = _stock_options(arch, **options)
    write_checkpoint(path, checkpoint)


def assert_same_paths(lists, expected_lists, tolerance=1e-4):
    for paths, expected_paths in zip(lists, expected_lists, strict=True):
        assert [path.tokens for path in paths] == [path.tokens for path in expected_paths]
        for path, expected in zip(paths, expected_paths, strict=True):
            assert path.log_probs == pytest.approx(expected.log_probs, abs=tolerance)
            assert path.guidance == pytest.approx(expected.guidance, abs=100 * tolerance)
            assert (path.met, path.required) == (expected.met, expected.required)
            torch.testing.assert_close(path.attention, expected.attention, atol=tolerance, rtol=0)


def watch_batches(monkeypatch):
    """A list that gains the size of each batch. With more threads, they would share a batch."""
    sizes, start = [], Ensemble.start

    def watched(ensemble, sources, *others):
        sizes.append(len(sources))
        return start(ensemble, sources, *others)

    monkeypatch.setattr(Ensemble, "start", watched)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    return sizes


def random_lines(lengths, words="a b c d e f g h", seed=0):
    generator = random.Random(seed)
    return [" ".join(generator.choices(words.split(), k=length)) for length in lengths]


def training_sample(codec, source_lines, target_lines):
    sources = [codec.read(line) for line in source_lines]
    targets = [codec.target.encode(line) for line in target_lines]
    net_input = {
        "src_tokens": pad_sequences([source.tokens for source in sources]),
        "src_lengths": torch.tensor([len(source.tokens) for source in sources]),
        "prev_output_tokens": pad_sequences([[EOS, *target[:-1]] for target in targets]),
    }
    if codec.source_annotations:
        net_input["src_annotations"] = pad_annotations(sources)
    return {
        "net_input": net_input,
        "target": pad_sequences(targets),
        "ntokens": sum(map(len, targets)),
    }


def random_sample(codec, source_lengths=(5, 1, 3), target_lengths=(2, 6, 4)):
    sources, targets = (
        " ".join(own_symbols(side.dictionary)) for side in (codec.source, codec.target)
    )
    return training_sample(
        codec, random_lines(source_lengths, sources), random_lines(target_lengths, targets, seed=1)
    )
