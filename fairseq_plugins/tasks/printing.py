"""Making fairseq's commands, which print only token numbers, show copied and inflected words."""

from collections.abc import Sequence
from typing import Any

import torch

from fairseq_plugins.generators.beam_search import Path
from fairseq_plugins.generators.fairseq_generator import unpadded
from fairseq_plugins.generators.unknown_words import UnknownWords
from fairseq_plugins.models.codec import Codec, Sentence, pad_annotations, pad_sequences
from fairseq_plugins.models.vocabulary import EOS, UNK, OpenDictionary
from fairseq_plugins.text.pipeline import Pipeline


def open_tokens(dictionary: OpenDictionary, pieces: Sequence[str]) -> list[int]:
    return [*map(dictionary.open_index, pieces), EOS]


class Printer:
    """`pipeline` turns the printed pieces into raw text. A factored model prints its words."""

    def __init__(self, codec: Codec, unknown_words: UnknownWords):
        self.codec, self.unknown_words = codec, unknown_words
        own = codec.target.pipeline
        self.pipeline = Pipeline(own.lang, own.style) if codec.target_factors else own

    def sources(self, sample: dict[str, Any]) -> list[Sentence]:
        source = self.codec.source
        if "raw_pairs" in sample:
            pieces = [source.pipeline.encode(pair[0]) for pair in sample["raw_pairs"]]
        else:
            pieces = list(map(source.pieces, unpadded(sample["net_input"]["src_tokens"])))
        return [Sentence(own, source.tokens(own)) for own in pieces]

    def net_input(
        self, sample: dict[str, Any], sources: list[Sentence], annotated: bool
    ) -> dict[str, Any]:
        """What the models read, from a batch that may hold typed words that they do not know."""
        net_input, tokens = dict(sample["net_input"]), sample["net_input"]["src_tokens"]
        net_input["src_tokens"] = tokens.where(tokens < len(self.codec.source_dictionary), UNK)
        if not annotated:
            net_input.pop("src_annotations", None)
        elif "src_annotations" not in net_input:
            lines = (self.codec.source.pipeline.decode(source.pieces) for source in sources)
            net_input["src_annotations"] = pad_annotations(list(map(self.codec.read, lines))).to(
                tokens.device
            )
        return net_input

    def show_hypothesis(self, hypothesis: dict[str, Any], source: Sentence) -> None:
        tokens, weights = hypothesis["tokens"].tolist(), hypothesis["attention"]
        if UNK in tokens or self.codec.target_factors:
            attention = weights.T.float().cpu() if weights is not None and len(weights) else None
            pieces = self.unknown_words.pieces(Path(tokens, [], attention), source, self.codec)
            if self.codec.target_factors:
                pieces = self.pipeline.encode(self.codec.target.pipeline.decode(pieces))
            hypothesis["tokens"] = torch.tensor(open_tokens(self.codec.target_dictionary, pieces))

    def show_references(self, sample: dict[str, Any]) -> None:
        if "raw_pairs" in sample and sample["target"] is not None:
            pieces = (self.pipeline.encode(reference) for _, reference in sample["raw_pairs"])
            dictionary = self.codec.target_dictionary
            sample["target"] = pad_sequences([open_tokens(dictionary, own) for own in pieces])

    def show_sources(self, sample: dict[str, Any]) -> None:
        """fairseq-generate restores sources as it does translations, so write them alike."""
        if "raw_pairs" in sample:
            words = (self.pipeline.tokenize(pair[0]) for pair in sample["raw_pairs"])
            pieces = (list(map(self.pipeline.as_piece, own)) for own in words)
            tokens = [open_tokens(self.codec.source_dictionary, own) for own in pieces]
            sample["net_input"]["src_tokens"] = pad_sequences(tokens)
