"""Telling a Hugging Face model's kind from its files."""

from collections.abc import Callable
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
    """Only a translation model needs the languages. The options are those of a `Network`."""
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
        scorers: dict[str, Callable[..., Scorer]] = {
            "encoder": encoder.EncoderScorer,
            "masked": masked.MaskedScorer,
            "causal": causal.CausalScorer,
        }
        return scorers[kind](pretrained, **options)


def _kind_of(pretrained: Pretrained) -> str:
    from transformers.models.auto import modeling_auto as auto

    if pretrained.file("modules.json"):
        return "encoder"
    config = pretrained.config
    # The published BERT models hold the heads of both their tasks.
    classes = [own.replace("ForPreTraining", "ForMaskedLM") for own in config.architectures or []]
    kinds = (
        {"translation": auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES}
        if config.is_encoder_decoder
        else {
            "masked": auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
            "causal": auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
        }
    )
    for kind, class_names in kinds.items():
        if class_names.get(config.model_type) in classes:
            return kind
    raise InputError(
        f"cannot score with a {classes[0] if classes else 'model that names no architecture'}; "
        "give a masked or causal language model, a translation model or a sentence encoder"
    )
