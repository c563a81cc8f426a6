"""Small models with random weights, for tests that need no training."""

import random

import torch

from fairseq_plugins.models.cgru import ConditionalGRUModel
from fairseq_plugins.models.codec import EOS, Codec, Side, make_dictionary, pad_sequences
from fairseq_plugins.models.config import ConditionalGRUConfig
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


def random_model(codec, seed=0, **options):
    """Every parameter is moved off its start, so that gains and biases matter too."""
    torch.manual_seed(seed)
    cfg = ConditionalGRUConfig(**{"embed_dim": 8, "hidden_dim": 12} | options)
    model = ConditionalGRUModel.build_model(cfg, codec)
    with torch.no_grad():
        model.decoder.output_bias.zero_()[EOS] = -1  # Or all translations would be one word long.
        for parameter in model.parameters():
            parameter.add_(0.2 * torch.randn_like(parameter))
    return model.eval()


def random_lines(lengths, words="a b c d e f g h", seed=0):
    generator = random.Random(seed)
    return [" ".join(generator.choices(words.split(), k=length)) for length in lengths]


def training_sample(codec, source_lines, target_lines):
    sources = [codec.source.encode(line) for line in source_lines]
    targets = [codec.target.encode(line) for line in target_lines]
    return {
        "net_input": {
            "src_tokens": pad_sequences(sources),
            "src_lengths": torch.tensor([len(source) for source in sources]),
            "prev_output_tokens": pad_sequences([[EOS, *target[:-1]] for target in targets]),
        },
        "target": pad_sequences(targets),
        "ntokens": sum(map(len, targets)),
    }
