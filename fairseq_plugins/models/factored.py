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
from fairseq_plugins.models.decoder import log_softmax_in_place
from fairseq_plugins.models.embedding import make_tag_embedding, zipf_bias
from fairseq_plugins.models.precision import by_row
from fairseq_plugins.models.products import Multiplier, plain_product
from fairseq_plugins.models.projection import TermFunction, Terms, bind
from fairseq_plugins.models.shortlisted import ForShortlists, Scores, bind_shortlisted_logits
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

    def bind_tokens(self, multiplier: Multiplier = plain_product) -> TermFunction:
        tables = self.embed_tokens.weight, self.embed_tags.weight
        first_input = bind(multiplier, self.first_input)

        def token_terms(previous: Tensor) -> Terms:
            embedded = list(map(F.embedding, self.softmax_targets(previous), tables, strict=True))
            both = self.as_input(torch.cat(embedded, -1), previous)
            word, tag = both.chunk(2, -1)
            (word_term,), (tag_term,) = self.output_embedding(word), self.output_tag_embedding(tag)
            outputs = (word_term, tag_term) if self.separate else (word_term + tag_term,)
            return *first_input(both), *outputs

        return token_terms

    def bind_logits(self, multiplier: Multiplier) -> TermFunction:
        return self._bind_softmaxes(multiplier, self.output_tokens.weight, self.output_bias)

    def _bind_softmaxes(
        self, multiplier: Multiplier, word_weight: Tensor, word_bias: Tensor
    ) -> TermFunction:
        to_words, to_tags = multiplier(word_weight.T), multiplier(self.output_tags.weight.T)

        def logits(features: Tensor) -> Terms:
            for_words, for_tags = self._layers(features)
            return to_words(for_words).add_(word_bias), to_tags(for_tags).add_(self.tag_bias)

        return logits

    def _layers(self, features: Tensor) -> tuple[Tensor, Tensor]:
        layers = [layer.contiguous() for layer in features.chunk(1 + self.separate, -1)]
        return layers[0], layers[-1]

    def softmax_targets(self, tokens: Tensor) -> Terms:
        return self.word_of[tokens], self.tag_of[tokens]

    def get_normalized_probs(
        self, net_output: tuple, log_probs: bool, sample: Any = None
    ) -> Tensor:
        logits = net_output[0].float().split([len(self.output_bias), len(self.tag_bias)], -1)
        words, tags = (own.log_softmax(-1) for own in logits)
        pairs = _columns(words, self.word_of).add_(_columns(tags, self.tag_of))
        return pairs if log_probs else pairs.exp()

    def _words_of_pairs(self) -> tuple[Tensor, Tensor, Tensor]:
        """Picking each pair's columns would cost more than the output layer. So in search the word
        softmax has a column for each pair, among which a word's probability is split evenly.

        Returns its weights, its biases, and the logarithm of each word's number of columns.
        """
        log_copies = self.word_of.bincount()[self.word_of].log()
        weight, bias = self.output_tokens.weight[self.word_of], self.output_bias[self.word_of]
        return weight, bias - log_copies, log_copies

    def bind_log_probs(self, multiplier: Multiplier) -> Scores:
        """Most pairs have a word of their own and the commonest tag; only others need mending."""
        weight, bias, log_copies = self._words_of_pairs()
        logits = self._bind_softmaxes(multiplier, weight, bias)
        commonest = int(self.tag_of.bincount().argmax())
        (others,) = ((self.tag_of != commonest) | (log_copies > 0)).nonzero().T
        other_tags, other_copies = self.tag_of[others], log_copies[others]

        def log_probs(features: Tensor, _: Tensor | None) -> Tensor:
            pairs, tags = map(log_softmax_in_place, logits(features))
            usual = tags[:, commonest, None]
            corrections = _columns(tags, other_tags).sub_(usual).add_(other_copies)
            return pairs.add_(usual).scatter_add_(1, others.expand_as(corrections), corrections)

        return log_probs

    def bind_shortlisted(self, multiplier: Multiplier, frequent: int) -> ForShortlists:
        weight, bias, log_copies = self._words_of_pairs()
        logits_for = bind_shortlisted_logits(multiplier, weight, bias, frequent)
        to_tags = multiplier(self.output_tags.weight.T)

        def for_shortlists(shortlists: Tensor) -> Scores:
            to_words = logits_for(shortlists)
            tag_of, copies = self.tag_of[shortlists], log_copies[shortlists]

            def log_probs(features: Tensor, sentences: Tensor | None) -> Tensor:
                for_words, for_tags = self._layers(features)
                words = log_softmax_in_place(to_words(for_words, sentences))
                tags = log_softmax_in_place(to_tags(for_tags).add_(self.tag_bias))
                words.add_(by_row(copies, sentences))
                return words.add_(_columns(tags, by_row(tag_of, sentences)))

            return log_probs

        return for_shortlists


def _columns(scores: Tensor, indices: Tensor) -> Tensor:
    return scores.gather(-1, indices.expand(*scores.shape[:-1], -1))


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
