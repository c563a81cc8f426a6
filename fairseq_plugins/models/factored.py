"""A conditional GRU with two outputs, a word and its tag (García-Martínez et al. 2016).

Its tokens are the permitted pairs. Their probabilities are not renormalised, so what the model
gives to forbidden pairs is lost.
"""

from typing import Any

import torch
import torch.nn.functional as F
from fairseq.data import Dictionary
from torch import Tensor, nn

from fairseq_plugins.models.base import RecurrentModel
from fairseq_plugins.models.cells import dense
from fairseq_plugins.models.cgru import ConditionalGRUDecoder, GRUEncoder
from fairseq_plugins.models.config import FactoredConfig
from fairseq_plugins.models.embedding import make_tag_embedding, zipf_bias
from fairseq_plugins.models.products import Multiplier
from fairseq_plugins.models.projection import TermFunction, Terms
from fairseq_plugins.text.errors import InputError


class FactoredDecoder(ConditionalGRUDecoder):
    """What the conditional GRU has for its tokens serves the words."""

    input_embeddings = 2

    def __init__(
        self, cfg: FactoredConfig, pairs: Dictionary, embedding: nn.Embedding, factors: Any
    ):
        super().__init__(cfg, factors.words, embedding)
        self.dictionary = pairs
        self.word_of = nn.Buffer(factors.word_of, persistent=False)
        self.tag_of = nn.Buffer(factors.tag_of, persistent=False)
        self.separate = str(cfg.output_layers) == "separate"
        self.embed_tags = make_tag_embedding(factors.tags, cfg)
        self.output_tag_embedding = dense(cfg, cfg.embed_dim, cfg.embed_dim, bias=self.separate)
        untied = str(cfg.tie_embeddings) == "none"
        self.output_tags = make_tag_embedding(factors.tags, cfg) if untied else self.embed_tags
        self.tag_bias = zipf_bias(len(factors.tags))

    def bind_tokens(self) -> TermFunction:
        tables = self.embed_tokens.weight, self.embed_tags.weight

        def token_terms(previous: Tensor) -> Terms:
            embedded = list(map(F.embedding, self.softmax_targets(previous), tables))
            both = self.as_input(torch.cat(embedded, -1), previous)
            word, tag = both.chunk(2, -1)
            (word_term,), (tag_term,) = self.output_embedding(word), self.output_tag_embedding(tag)
            outputs = (word_term, tag_term) if self.separate else (word_term + tag_term,)
            return *self.first_input(both), *outputs

        return token_terms

    def bind_logits(self, multiplier: Multiplier) -> TermFunction:
        word_logits = super().bind_logits(multiplier)
        multiply, bias = multiplier(self.output_tags.weight.T), self.tag_bias

        def logits(features: Tensor) -> Terms:
            layers = features.chunk(2 if self.separate else 1, -1)
            return *word_logits(layers[0].contiguous()), multiply(layers[-1].contiguous()).add_(
                bias
            )

        return logits

    def softmax_targets(self, tokens: Tensor) -> Terms:
        return self.word_of[tokens], self.tag_of[tokens]

    def log_probs(self, logits: Terms) -> Tensor:
        words, tags = (
            own.float().log_softmax(-1).gather(-1, classes.expand(*own.shape[:-1], -1))
            for own, classes in zip(logits, (self.word_of, self.tag_of), strict=True)
        )
        return words.add_(tags)

    def get_normalized_probs(
        self, net_output: tuple, log_probs: bool, sample: Any = None
    ) -> Tensor:
        logits = net_output[0].split([len(self.output_bias), len(self.tag_bias)], -1)
        return self.log_probs(logits) if log_probs else self.log_probs(logits).exp()


class FactoredModel(RecurrentModel):
    config_class = FactoredConfig
    encoder_class = GRUEncoder

    @classmethod
    def target_words(cls, task: Any) -> Dictionary:
        if getattr(task, "target_factors", None) is None:
            raise InputError(
                "a factored model predicts words and tags, but this data has plain targets; "
                "prepare it with --factored"
            )
        return task.target_factors.words

    @classmethod
    def build_decoder(
        cls, cfg: FactoredConfig, task: Any, embedding: nn.Embedding
    ) -> FactoredDecoder:
        return FactoredDecoder(cfg, task.target_dictionary, embedding, task.target_factors)
