"""What the recurrent translation models share: how they are built, and how search drives them."""

from typing import Any, NamedTuple

from fairseq.data import Dictionary
from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor, nn

from fairseq_plugins.models.config import RecurrentConfig, check_options
from fairseq_plugins.models.decoder import DecoderState, RecurrentDecoder, SplitStep
from fairseq_plugins.models.embedding import make_embedding, tabulated
from fairseq_plugins.models.encoder import BidirectionalEncoder
from fairseq_plugins.models.precision import full_precision
from fairseq_plugins.models.products import Multiplier, plain_product
from fairseq_plugins.models.shortlisted import Scores
from fairseq_plugins.text.errors import InputError


class RecurrentModel(FairseqEncoderDecoderModel):
    config_class: type[RecurrentConfig]
    encoder_class: type[BidirectionalEncoder]
    decoder_class: type[RecurrentDecoder]

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> RecurrentModel:
        check_options(cfg, cls.config_class)
        source, target = task.source_dictionary, cls.target_words(task)
        source_embedding = make_embedding(source, cfg)
        if str(cfg.tie_embeddings) != "all":
            target_embedding = make_embedding(target, cfg)
        elif source == target:
            target_embedding = source_embedding
        else:
            raise InputError(
                "--tie-embeddings all needs one vocabulary: prepare with --joint, not --factored"
            )
        annotations = getattr(task, "source_annotations", None)  # fairseq's own tasks have none.
        model = cls(
            cls.encoder_class(cfg, source, source_embedding, annotations),
            cls.build_decoder(cfg, task, target_embedding),
        )
        model.cfg = cfg
        return model

    @classmethod
    def target_words(cls, task: Any) -> Dictionary:
        """What the target embedding has a row for."""
        return task.target_dictionary

    @classmethod
    def build_decoder(cls, cfg: Any, task: Any, embedding: nn.Embedding) -> RecurrentDecoder:
        return cls.decoder_class(cfg, task.target_dictionary, embedding)

    @property
    def reads_annotations(self) -> bool:
        return self.encoder.reads_annotations

    def extract_features(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor | None,
        prev_output_tokens: Tensor,
        src_annotations: Tensor | None = None,
    ) -> tuple[Tensor, dict[str, Any]]:
        source = self.encoder(src_tokens, src_lengths, src_annotations)
        return self.decoder.extract_features(prev_output_tokens, source)

    def forward(self, *inputs: Any, rows: Tensor | None = None, **named_inputs: Any) -> Any:
        """Takes what `extract_features` takes, and gives the logits and the attention.

        With `rows`, it gives only the logits of each softmax at those flat target positions.
        """
        features, extra = self.extract_features(*inputs, **named_inputs)
        if rows is None:
            return self.output_layer(features), extra
        return self.decoder.bind_logits(plain_product)(features.flatten(0, 1).index_select(0, rows))

    def stepper(self, multiplier: Multiplier, frequent: int | None = None) -> RecurrentStepper:
        """`frequent` is the number of tokens that all shortlists begin with, if there are any."""
        return RecurrentStepper(self.encoder, self.decoder, multiplier, frequent)


class StepperState(NamedTuple):
    decoder: DecoderState
    log_probs: Scores  # over the vocabulary, or over this batch's shortlists


class RecurrentStepper:
    """A model as search drives it, with all that depends only on the weights done once."""

    def __init__(
        self,
        encoder: BidirectionalEncoder,
        decoder: RecurrentDecoder,
        multiplier: Multiplier,
        frequent: int | None,
    ):
        self.encode = encoder.bind(tables=True)
        self.token_terms = tabulated(
            decoder.bind_tokens(full_precision), len(decoder.dictionary), decoder.output_bias.device
        )
        self.first_state = decoder.bind_start(multiplier)
        self.recurrence = decoder.bind_step(multiplier)
        self.features = decoder.bind_features(multiplier)
        self.log_probs = decoder.bind_log_probs(multiplier)
        if frequent is not None:
            self.shortlisted = decoder.bind_shortlisted(multiplier, frequent)

    def start(
        self, sources: Tensor, annotations: Tensor | None, shortlists: Tensor | None
    ) -> StepperState:
        log_probs = self.log_probs if shortlists is None else self.shortlisted(shortlists)
        return StepperState(self.first_state(self.encode(sources, annotations)), log_probs)

    def step(self, previous: Tensor, state: StepperState) -> tuple[Tensor, Tensor, StepperState]:
        gates, candidate, *token_outputs = self.token_terms(previous)
        after, outputs, attention = self.recurrence((gates, candidate), state.decoder)
        log_probs = state.log_probs(self.features(*outputs, *token_outputs), after.sentences)
        return log_probs, attention, StepperState(after, state.log_probs)

    def select(self, state: StepperState, rows: Tensor) -> StepperState:
        if isinstance(self.recurrence, SplitStep):
            return StepperState(self.recurrence.select(state.decoder, rows), state.log_probs)
        return StepperState(state.decoder.select(rows), state.log_probs)
