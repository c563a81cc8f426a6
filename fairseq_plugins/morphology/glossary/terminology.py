"""Giving a translation system its glossary."""

from collections.abc import Collection, Sequence
from pathlib import Path

from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.form_sources import add_forms, is_generator
from fairseq_plugins.morphology.glossary.files import GlossarySource, lemmas_of, read_entries
from fairseq_plugins.morphology.glossary.inflecting import TermInflector
from fairseq_plugins.morphology.glossary.matching import Glossary
from fairseq_plugins.text.documents.reader import Reader
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.pipeline import Pipeline


class Terminology:
    """Has a reader find a glossary's terms. A factored target also takes in the `forms`."""

    def __init__(
        self,
        reader: Reader,
        target: Pipeline,
        vocabulary: Collection[str],
        glossary: GlossarySource | None,
        forms: Sequence[str | Path],
    ) -> None:
        if forms and glossary is None and not isinstance(target, FactoredPipeline):
            raise InputError("--forms is for a factored model, or for the terms of --glossary")
        self._reader, self._target, self._vocabulary = reader, target, vocabulary
        self._forms, self._generators = forms, list(filter(is_generator, forms))
        self._inflector: TermInflector | None = None
        self._lemmas: set[str] = set()  # which the inflector was made for
        self.use(glossary)

    def use(self, glossary: GlossarySource | None) -> None:
        reader, target = self._reader, self._target
        entries = read_entries(glossary, reader.pipeline, target, reader.raw)
        lemmas = lemmas_of(entries)
        # A generator has given the forms only of the lemmas that it was asked for.
        if self._inflector is None or (self._generators and not self._lemmas.issuperset(lemmas)):
            if isinstance(target, FactoredPipeline):
                for path in self._generators if self._inflector else self._forms:
                    add_forms(target, path, lemmas)
            self._inflector = TermInflector(target, self._vocabulary, self._forms, lemmas)
            self._lemmas = set(lemmas)
        reader.find_terms = (
            Glossary(entries, reader.pipeline, self._inflector).find if entries else None
        )
