"""Giving a translation system its glossary."""

from collections.abc import Callable, Iterable

from fairseq_plugins.morphology.glossary.files import GlossarySource, read_entries
from fairseq_plugins.morphology.glossary.inflecting import TermInflector
from fairseq_plugins.morphology.glossary.matching import Glossary
from fairseq_plugins.text.documents.building import TermMatch
from fairseq_plugins.text.documents.reader import Reader


def term_finder(
    glossary: GlossarySource | None, reader: Reader, inflector: TermInflector
) -> Callable[[str], Iterable[TermMatch]] | None:
    """What a reader needs to find a glossary's terms."""
    entries = read_entries(glossary, reader.pipeline, inflector.target, reader.raw)
    return Glossary(entries, reader.pipeline, inflector).find if entries else None
