"""The conditional GRU model of Nematus and Marian, and its registration with fairseq."""

from functools import partial
from typing import Any

from fairseq.models import (
    FairseqEncoderDecoderModel,
    register_model,
    register_model_architecture,
)
from torch import Tensor

from fairseq_plugins.models.config import ARCHITECTURES, ConditionalGRUConfig
from fairseq_plugins.models.decoder import (
    ConditionalGRUDecoder,
    DecoderStart,
    DecoderState,
    DecoderStep,
    deep_output,
)
from fairseq_plugins.models.embedding import make_embedding, tabulated
from fairseq_plugins.models.encoder import BidirectionalGRUEncoder
from fairseq_plugins.models.products import Multiplier
from fairseq_plugins.models.projection import bind
from fairseq_plugins.text.errors import InputError


@register_model("cgru", dataclass=ConditionalGRUConfig)
class ConditionalGRUModel(FairseqEncoderDecoderModel):
    @classmethod
    def build_model(cls, cfg: ConditionalGRUConfig, task: Any) -> "ConditionalGRUModel":
        source, target = task.source_dictionary, task.target_dictionary
        _check(cfg)
        source_embedding = make_embedding(source, cfg)
        if str(cfg.tie_embeddings) != "all":
            target_embedding = make_embedding(target, cfg)
        elif source == target:
            target_embedding = source_embedding
        else:
            raise InputError("--tie-embeddings all needs one vocabulary: prepare with --joint")
        model = cls(
            BidirectionalGRUEncoder(cfg, source, source_embedding),
            ConditionalGRUDecoder(cfg, target, target_embedding),
        )
        model.cfg = cfg
        return model

    def stepper(self, multiplier: Multiplier) -> "ConditionalGRUStepper":
        return ConditionalGRUStepper(self.encoder, self.decoder, multiplier)


def _check(cfg: ConditionalGRUConfig) -> None:
    minimums = {
        "embed_dim": 1,
        "hidden_dim": 1,
        "encoder_transition_depth": 1,
        "decoder_transition_depth": 2,
    }
    for name in ConditionalGRUConfig.__dataclass_fields__:
        flag = f"--{name.replace('_', '-')}"
        if name in minimums and getattr(cfg, name) < minimums[name]:
            raise InputError(f"{flag} must be at least {minimums[name]}")
        if name.endswith("dropout") and not 0 <= getattr(cfg, name) < 1:
            raise InputError(f"{flag} must be at least 0 and below 1")


class ConditionalGRUStepper:
    """The model as search drives it, with all that depends only on the weights done once."""

    def __init__(
        self,
        encoder: BidirectionalGRUEncoder,
        decoder: ConditionalGRUDecoder,
        multiplier: Multiplier,
    ):
        self.encoder = encoder
        self.source_terms = tabulated(encoder.token_terms, encoder.embed_tokens)
        self.target_terms = tabulated(decoder.token_terms, decoder.embed_tokens)
        self.first_state = DecoderStart(decoder, multiplier)
        self.recurrence = DecoderStep(decoder, multiplier)
        self.output_state = bind(multiplier, decoder.output_state)
        self.output_product = multiplier(decoder.output_tokens.weight.T)
        self.output_bias = decoder.output_bias

    def start(self, sources: Tensor) -> DecoderState:
        padding = sources == self.encoder.dictionary.pad()
        return self.first_state(self.encoder.read(self.source_terms(sources), padding))

    def step(self, previous: Tensor, state: DecoderState) -> tuple[Tensor, Tensor, DecoderState]:
        *inputs, embedding_term = self.target_terms(previous)
        state, context_term, attention = self.recurrence(inputs, state)
        (state_term,) = self.output_state(state.hidden)
        features = deep_output(state_term, embedding_term, context_term)
        logits = self.output_product(features).add_(self.output_bias)
        return logits.float().log_softmax(-1), attention, state

    def select(self, state: DecoderState, rows: Tensor) -> DecoderState:
        return state.select(rows)


def _fill_in(settings: dict[str, Any], args: Any) -> None:
    for name, value in settings.items():
        if not hasattr(args, name):
            setattr(args, name, value)


for _name, _settings in ARCHITECTURES.items():
    register_model_architecture("cgru", _name)(partial(_fill_in, _settings))
