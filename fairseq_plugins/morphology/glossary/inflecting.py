"""The spellings in which a model may write a glossary's target term."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from fairseq_plugins.morphology.dictionary import Analysis
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.form_sources import load_dictionary
from fairseq_plugins.morphology.glossary.files import GlossaryEntry
from fairseq_plugins.morphology.glossary.inflection_classes import grammar_of
from fairseq_plugins.morphology.glossary.paradigms import (
    DictionaryParadigms,
    WordListParadigms,
    number_prior,
)
from fairseq_plugins.morphology.tags import NULL_TAG
from fairseq_plugins.text.documents.segments import Phrase, Spellings
from fairseq_plugins.text.pipeline import Pipeline

SHORTEST_INFLECTED = 3


class TermInflector:
    """A factored model gets a word's lemma with any tag, and another model any of its forms."""

    def __init__(
        self,
        target: Pipeline,
        vocabulary: Collection[str],
        forms: Sequence[str | Path] = (),
        lemmas: Sequence[str] = (),
    ) -> None:
        """A generator among `forms` inflects `lemmas`. A factored target holds them already."""
        self.target, self._vocabulary = target, vocabulary
        self._prepositions = grammar_of(target.lang).prepositions.split()
        self._listed = None
        if isinstance(target, FactoredPipeline):
            self._listed = DictionaryParadigms(target.dictionary)
        elif forms:
            self._listed = DictionaryParadigms(load_dictionary(forms, target.lang, lemmas))

    @cached_property
    def _induced(self) -> WordListParadigms:
        return WordListParadigms(self.target.known_words(self._vocabulary), self.target.lang)

    def phrase(self, entry: GlossaryEntry, is_plural: bool | None = None) -> Phrase:
        """`is_plural` is the source's number, if that is known."""
        tokens = self.target.tokenize(entry.target)
        # Of several words, it is not known which one takes the number.
        is_plural = is_plural if len(tokens) == 1 else None
        words, is_fixed = [], bool(entry.mode)
        for token in tokens:
            is_fixed |= token in self._prepositions
            words.append(self._spellings(token, is_fixed, is_plural))
        return Phrase(*words)

    def _spellings(self, word: str, is_fixed: bool, is_plural: bool | None) -> Spellings:
        """The base form comes first."""
        target = self.target
        is_fixed |= len(word) < SHORTEST_INFLECTED or not word[-1].islower()
        if isinstance(target, FactoredPipeline) and self._listed:
            tags = [] if is_fixed else self._listed.tags(word)
            analyses = [Analysis(word, tag) for tag in tags] or target.dictionary.analyses(word)
            analyses = analyses or [Analysis(word, NULL_TAG)]
            return {target.symbols_of(own): number_prior(own.tag, is_plural) for own in analyses}
        forms = {word: 0.0}
        if not is_fixed:
            guess = not self._induced.has_classes
            listed = self._listed.forms(word, is_plural, guess) if self._listed else {}
            forms = self._induced.forms(word, listed, is_plural)
            forms |= {form: max(prior, forms.get(form, prior)) for form, prior in listed.items()}
        if not target.truecaser.lower_case_words:  # Then the model writes a sentence's capital.
            forms |= {form[0].upper() + form[1:]: prior for form, prior in forms.items()}
        return {tuple(target.pieces_of([form])): prior for form, prior in forms.items()}
