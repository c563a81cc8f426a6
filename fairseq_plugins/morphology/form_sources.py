"""Where forms come from: CoNLL-U, UniMorph tables and MorphoDiTa generators."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fairseq_plugins.morphology.conllu import Word, project, read_conllu
from fairseq_plugins.morphology.dictionary import TABLE_COUNT, Entry, FormDictionary
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.lexicon import raw_analysis
from fairseq_plugins.morphology.tags import make_tag
from fairseq_plugins.morphology.tagsets import from_prague, from_unimorph
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines

logger = logging.getLogger(__name__)

MORPHODITA_SUFFIX = ".dict"

_VARIANT = slice(14, 15)  # Of a Prague tag. Digits mark rarer, bookish and colloquial forms.
_STANDARD_VARIANTS = "-12"


def read_forms(path: str | Path, lemmas: Iterable[str] = ()) -> Iterator[Word]:
    """The words of any source. A generator, which cannot list its own, inflects `lemmas`."""
    if Path(path).suffix == MORPHODITA_SUFFIX:
        return _generate(path, lemmas)
    if _is_conllu(path):
        return (word for sentence in read_conllu(path) for word in sentence.words)
    return _read_unimorph(path)


def load_dictionary(
    paths: Sequence[str | Path], lang: str, lemmas: Iterable[str] = ()
) -> FormDictionary:
    """A dictionary with the sources' own tags. Of equally frequent forms, the first wins."""
    lemmas = list(lemmas)
    counts: Counter[tuple[str, str, str]] = Counter()
    for path in paths:
        weight = 1 if _is_conllu(path) else TABLE_COUNT
        for word in read_forms(path, lemmas):
            form = word.form if word.lemma[0].isupper() else _lowered(word.form)
            counts[(*raw_analysis(form, word), form)] += weight  # type: ignore[assignment]
    return FormDictionary(lang, (Entry(*key, count) for key, count in counts.most_common()))


def add_forms(pipeline: FactoredPipeline, path: str | Path, lemmas: Iterable[str] = ()) -> None:
    """Extend a factored model's dictionary. The forms that it was trained on stay first.

    A generator inflects the dictionary's own lemmas and `lemmas`.
    """
    before = sum(1 for _ in pipeline.dictionary)
    if _is_conllu(path):
        pipeline.add_analysed(
            project(sentence, pipeline.tokenize(sentence.text)) for sentence in read_conllu(path)
        )
    else:
        words = read_forms(path, [*pipeline.dictionary.lemmas, *lemmas])
        pipeline.add_table(
            Entry(word.lemma, make_tag(word.upos, word.feats), word.form, TABLE_COUNT)
            for word in words
        )
    logger.info("%s: %s new entries", path, f"{sum(1 for _ in pipeline.dictionary) - before:,}")


def _lowered(form: str) -> str:
    return form[0].lower() + form[1:]


def _is_conllu(path: str | Path) -> bool:
    if Path(path).suffix == MORPHODITA_SUFFIX:
        return False
    first = next((line for line in read_lines(path) if line.strip()), None)
    if first is None:
        raise InputError(f"{path}: the file is empty")
    return first.startswith("#") or first.rstrip().count("\t") > 3


def _read_unimorph(path: str | Path) -> Iterator[Word]:
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        columns = [part.strip() for part in unicodedata.normalize("NFC", line).split("\t")[:3]]
        if len(columns) < 3 or not all(columns):
            raise InputError(
                f"{path}, line {number}: neither CoNLL-U nor a UniMorph table, "
                "whose lines have a lemma, a form and a tag like N;GEN;SG, between tabs"
            )
        lemma, form, tag = columns
        if not (converted := from_unimorph(tag)):
            raise InputError(f"{path}, line {number}: {tag!r} names no UniMorph part of speech")
        yield Word(form, lemma, *converted)


def _generate(path: str | Path, lemmas: Iterable[str]) -> Iterator[Word]:
    from ufal import morphodita

    Path(path).stat()  # MorphoDiTa does not say why it cannot load a file.
    generator = morphodita.Morpho.load(str(path))
    if generator is None:
        raise InputError(f"{path}: damaged, or not a MorphoDiTa dictionary")
    paradigms = morphodita.TaggedLemmasForms()
    for lemma in dict.fromkeys(lemmas):
        generator.generate(lemma, "", generator.NO_GUESSER, paradigms)
        forms = [(form.tag, form.form) for paradigm in paradigms for form in paradigm.forms]
        for tag, form in sorted(forms, key=lambda pair: pair[0][_VARIANT]):
            if tag[_VARIANT] in _STANDARD_VARIANTS:
                yield Word(form, lemma, *from_prague(tag))
