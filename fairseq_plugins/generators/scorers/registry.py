"""Telling what kind of model a name stands for, and opening it. Only that imports its library."""

from collections.abc import Collection, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_plugins.lm.query import is_neural
from fairseq_plugins.reranking.scorers import Scorer
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.model_files import CHECKPOINT_NAMES, is_language_model

HUGGING_FACE_PREFIX = "hf:"
Spec = str | Path


class Kind(NamedTuple):
    description: str
    loader: str  # `module.name` within this package
    options: tuple[str, ...]


NGRAM = Kind("n-gram language model", "ngram.NgramScorer", ("lang", "segmentation", "like"))
LSTM = Kind("neural language model", "lstm.LstmScorer", ("device", "batch_size", "raw"))
TRANSLATION = Kind(
    "translation model",
    "translation.TranslationScorer",
    ("device", "batch_size", "raw", "precision", "ensemble_mean", "config"),
)
HUGGING_FACE = Kind(
    "Hugging Face model",
    "huggingface.loading.load",
    ("lang", "source_lang", "device", "batch_size", "precision"),
)


def kind_of(spec: Spec) -> Kind:
    if str(spec).startswith(HUGGING_FACE_PREFIX) or _is_hugging_face_folder(Path(spec)):
        return HUGGING_FACE
    if not is_neural(spec):
        return NGRAM
    return LSTM if is_language_model(spec) else TRANSLATION


def load_scorer(spec: Spec | Sequence[Spec], *, lang: str | None = None, **options: Any) -> Scorer:
    """`spec` is an n-gram model, a checkpoint or its folder, or `hf:NAME_OR_FOLDER`.

    Several of our translation models make an ensemble. `lang` is that of the translations, and
    any kind accepts it. Any other option that the kind cannot use is refused.
    """
    first, *others = [spec] if isinstance(spec, str | Path) else spec
    kind = kind_of(first)
    if others and any(kind_of(own) is not TRANSLATION for own in (first, *others)):
        raise InputError("only our translation models form an ensemble; score with one at a time")
    check_options([first], options)
    if options.get("like") and options.get("segmentation"):
        raise InputError("--like takes the whole text pipeline from the model; give no other")
    if "lang" in kind.options:
        options["lang"] = lang
    model = str(first).removeprefix(HUGGING_FACE_PREFIX)
    module, _, name = kind.loader.rpartition(".")
    load = getattr(import_module(f"{__package__}.{module}"), name)
    scorer: Scorer = load([first, *others] if others else model, **options)
    path = Path(model).resolve()
    scorer.name = path.name if kind is HUGGING_FACE else path.stem
    return scorer


def load_scorers(specs: Sequence[Spec], *, lang: str | None = None, **options: Any) -> list[Scorer]:
    """Each takes those of the options that apply to its kind. Their names differ."""
    scorers: dict[str, Scorer] = {}
    for spec in specs:
        usable = kind_of(spec).options
        scorer = load_scorer(spec, lang=lang, **{k: options[k] for k in usable if k in options})
        stem, number = scorer.name, 1
        while scorer.name in scorers:
            number += 1
            scorer.name = f"{stem}{number}"
        scorers[scorer.name] = scorer
    return list(scorers.values())


def check_options(specs: Sequence[Spec], names: Collection[str]) -> None:
    """Refuse an option that none of the models can use."""
    kinds = [kind_of(spec) for spec in specs] if names else []
    for name in names:
        if not any(name in kind.options for kind in kinds):
            models = (f"the {k.description} {spec}" for k, spec in zip(kinds, specs, strict=True))
            raise InputError(f"--{name.replace('_', '-')} does not apply to {' or '.join(models)}")


def _is_hugging_face_folder(path: Path) -> bool:
    is_ours = any((path / name).exists() for name in CHECKPOINT_NAMES)
    return (path / "config.json").is_file() and not is_ours
