"""The spellings in which a model may write a glossary's target term."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from fairseq_plugins.morphology.dictionary import Analysis
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.form_sources import load_dictionary
from fairseq_plugins.morphology.glossary.agreement import Agreement
from fairseq_plugins.morphology.glossary.files import GlossaryEntry
from fairseq_plugins.morphology.glossary.paradigms import DictionaryParadigms, WordListParadigms
from fairseq_plugins.morphology.glossary.terms import TermWord, analyse_term
from fairseq_plugins.morphology.glossary.usage import Usage
from fairseq_plugins.morphology.tags import NULL_TAG
from fairseq_plugins.text.documents.segments import WORD, Phrase, Spellings
from fairseq_plugins.text.pipeline import Pipeline

_CACHED_TERMS = 10_000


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
        self._words = lru_cache(_CACHED_TERMS)(self._analysed)
        self._listed = None
        if isinstance(target, FactoredPipeline):
            self._listed = DictionaryParadigms(target.dictionary)
        elif forms:
            self._listed = DictionaryParadigms(load_dictionary(forms, target.lang, lemmas))

    @cached_property
    def _induced(self) -> WordListParadigms:
        return WordListParadigms(self.target.known_words(self._vocabulary), self.target.lang)

    @cached_property
    def _agreement(self) -> Agreement:
        return Agreement(self._induced)

    def phrase(self, entry: GlossaryEntry, usage: Usage) -> Phrase:
        words = self._words(entry, usage.is_verb)
        others = Usage(is_verb=usage.is_verb)
        return Phrase(*(self._spellings(own, usage if own.is_head else others) for own in words))

    def phrases(self, entry: GlossaryEntry, usage: Usage) -> list[Phrase]:
        """A verb's clitic may stand before it too: `usmívá se`, but `dívka se usmívá`."""
        phrase = self.phrase(entry, usage)
        if not self._has_clitic(entry):
            return [phrase]
        verb, clitic, *rest = phrase.words
        return [Phrase(clitic, verb, *rest), phrase]

    def is_verb(self, entry: GlossaryEntry) -> bool | None:
        """Of its target; None where that is not plain."""
        if entry.mode:
            return None
        # A verb may follow its adverb, as in `rychle běžet`.
        first, *rest = map(self._induced.is_verb, entry.target.split())
        if first is None and self._has_clitic(entry):
            return True
        return None if first is False and any(own is not False for own in rest) else first

    def _has_clitic(self, entry: GlossaryEntry) -> bool:
        """In `káva se šlehačkou`, `se` is a preposition."""
        first, second, *_ = *entry.target.split(), ""
        is_clitic = not entry.mode and second in self._induced.grammar.clitics
        return is_clitic and self._induced.is_verb(first) is not False

    def mended(
        self, entries: Sequence[GlossaryEntry], usage: Usage, text: str, weights: Sequence[float]
    ) -> str:
        """The text, with whichever of these translations it has fitted to its neighbours."""
        for entry in entries:
            words = [own for own in self._words(entry, usage.is_verb) if WORD.fullmatch(own.text)]
            if any(word.agrees and word.is_head for word in words):
                text = self._agreement.mended(words, usage, text, weights)
        return text

    def _analysed(self, entry: GlossaryEntry, is_verb: bool | None) -> list[TermWord]:
        tokens = self.target.tokenize(entry.target)
        return (
            [*map(TermWord, tokens)] if entry.mode else analyse_term(tokens, self._induced, is_verb)
        )

    def _spellings(self, term_word: TermWord, usage: Usage) -> Spellings:
        """The base form comes first."""
        target, word, is_fixed = self.target, term_word.text, not term_word.inflects
        if isinstance(target, FactoredPipeline) and self._listed:
            tags = [] if is_fixed else self._listed.tags(word)
            analyses = [Analysis(word, tag) for tag in tags] or target.dictionary.analyses(word)
            analyses = analyses or [Analysis(word, NULL_TAG)]
            prior_of = self._listed.tag_prior
            return {target.symbols_of(own): prior_of(own.tag, usage) for own in analyses}
        forms = {word: 0.0}
        if not is_fixed:
            guess = not self._induced.has_classes
            listed = self._listed.forms(word, usage, guess) if self._listed else {}
            forms = self._induced.forms(word, listed, usage)
            forms |= {form: max(prior, forms.get(form, prior)) for form, prior in listed.items()}
        if not target.truecaser.lower_case_words:  # Then the model writes a sentence's capital.
            forms |= {form[0].upper() + form[1:]: prior for form, prior in forms.items()}
        return {tuple(target.pieces_of([form])): prior for form, prior in forms.items()}
