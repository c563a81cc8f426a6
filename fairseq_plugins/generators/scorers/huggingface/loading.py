"""Telling a Hugging Face model's kind from its files."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_plugins.reranking.scorers import Scorer
from fairseq_plugins.text.errors import InputError, blaming

if TYPE_CHECKING:
    from fairseq_plugins.generators.scorers.huggingface.pretrained import Pretrained


def load(
    name: str | Path, lang: str | None = None, source_lang: str | None = None, **options: Any
) -> Scorer:
    """The options are those of a `Network`."""
    if not find_spec("transformers"):
        raise InputError(
            f"hf:{name} needs the library transformers; "
            'in morphmt\'s folder, run: pip install ".[huggingface]"'
        )
    from fairseq_plugins.generators.scorers.huggingface import causal, encoder, masked, translation
    from fairseq_plugins.generators.scorers.huggingface.pretrained import Pretrained, quietly

    with blaming(f"hf:{name}"), quietly():
        pretrained = Pretrained(str(name))
        kind = _kind_of(pretrained)
        if kind == "translation":
            return translation.Seq2SeqScorer(pretrained, source_lang or "en", lang, **options)
        if source_lang:
            raise InputError("--source-lang is for a translation model, and this is none")
        scorers = {
            "encoder": encoder.EncoderScorer,
            "masked": masked.MaskedScorer,
            "causal": causal.CausalScorer,
        }
        return scorers[kind](pretrained, **options)


def _kind_of(pretrained: Pretrained) -> str:
    from transformers.models.auto import modeling_auto as auto

    config = pretrained.config
    if pretrained.file("modules.json"):
        return "encoder"
    classes = config.architectures or []
    if config.is_encoder_decoder:
        if auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES.get(config.model_type) in classes:
            return "translation"
    elif masked := auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES.get(config.model_type):
        if masked in classes or masked.replace("MaskedLM", "PreTraining") in classes:
            return "masked"
    if not config.is_encoder_decoder and (
        auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(config.model_type) in classes
    ):
        return "causal"
    raise InputError(
        f"cannot score with a {classes[0] if classes else 'model that names no architecture'}; "
        "give a masked or causal language model, a translation model or a sentence encoder"
    )
