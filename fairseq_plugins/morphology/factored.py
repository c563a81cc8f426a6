"""From raw text to lemma pieces and tagged cluster IDs, and back to inflected text."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, Protocol

from fairseq_plugins.morphology.conllu import Word
from fairseq_plugins.morphology.dictionary import TABLE_COUNT, Analysis, Entry, FormDictionary
from fairseq_plugins.morphology.kbest import Options, k_best
from fairseq_plugins.morphology.lexicon import nearest, raw_analysis
from fairseq_plugins.morphology.tagger import Tagger
from fairseq_plugins.morphology.tags import NULL_TAG, closest, compatible, part_of_speech
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.stored import check_version

STATE_VERSION = 1
MAX_K = 10_000

_CACHED_WORDS = 200_000


class FormChooser(Protocol):
    @property
    def tags(self) -> Iterable[str]: ...

    def rank(self, words: Sequence[Analysis], candidates: Sequence[Options]) -> list[Options]:
        """Each word's candidates with new log-probabilities, best first."""


class FactoredPipeline(Pipeline):
    """A symbol is a piece of a lemma, or a cluster ID with one of its tags.

    `kočky` becomes `▁ko čka NOUN+2|Case=Nom|Number=Plur`. A word without inflection is only pieces.
    """

    def __init__(
        self,
        plain: Pipeline,
        dictionary: FormDictionary,
        clusters: Mapping[str, str],
        symbols: Sequence[str] = (),
        tagger_state: Mapping[str, Any] | None = None,
    ) -> None:
        """`clusters` gives the cluster ID of every tag that the model has."""
        super().__init__(plain.lang, plain.style, plain.truecaser, plain.segmenter)
        self.dictionary = dictionary
        self.clusters = dict(clusters)
        self.symbols = list(symbols)
        self._chooser: FormChooser | None = None
        self._tagger_state = tagger_state
        self._symbol_of_tag = {
            tag: cluster + tag.removeprefix(part_of_speech(tag))
            for tag, cluster in clusters.items()
        }
        self._tag_of_symbol = {symbol: tag for tag, symbol in self._symbol_of_tag.items()}
        self.symbols_of = lru_cache(_CACHED_WORDS)(self._symbols_of)
        self._model_tag = lru_cache(None)(lambda tag: closest(tag, clusters))

    @cached_property
    def tagger(self) -> Tagger | None:
        return Tagger.from_state(self._tagger_state) if self._tagger_state else None

    @property
    def chooser(self) -> FormChooser | None:
        """What chooses among a word's forms. None: their frequency."""
        return self._chooser

    @chooser.setter
    def chooser(self, chooser: FormChooser | None) -> None:
        if chooser and set(chooser.tags) != self.clusters.keys():
            raise InputError("the chooser was trained for a model with other tags")
        self._chooser = chooser

    def factors(self, symbol: str) -> tuple[str, str]:
        """The normalised word, which is a piece or a cluster ID, and the tag."""
        tag = self._tag_of_symbol.get(symbol)
        return (self.clusters[tag], tag) if tag else (symbol, NULL_TAG)

    def encode(self, line: str) -> list[str]:
        return self.encode_analysed(self.tag(line))

    def encode_analysed(self, words: Sequence[Word]) -> list[str]:
        """`words` are on this pipeline's tokens; see `conllu.project`."""
        return [symbol for word in self.analyse(words) for symbol in self.symbols_of(word)]

    def tag(self, line: str) -> list[Word]:
        """The tagger's words. Without one they have no tags, and the dictionary will decide."""
        tokens = self.truecaser.truecase(self.tokenize(line))
        if self.tagger:
            return self.tagger.analyse(tokens, parse=False)
        return [Word(token, token, NULL_TAG) for token in tokens]

    def analyse(self, words: Sequence[Word]) -> list[Analysis]:
        """What the model reads. A word that would not come back from its analysis is spelt out."""
        return [
            analysis if self.dictionary.best(*analysis) == form else Analysis(form, NULL_TAG)
            for form, analysis in self.normalise(words)
        ]

    def normalise(self, words: Sequence[Word]) -> list[tuple[str, Analysis]]:
        """Each truecased form, with the analysis that comes closest to the tagger's."""
        forms = self.truecaser.truecase([word.form for word in words])
        return [(form, self._closest(form, word)) for form, word in zip(forms, words, strict=True)]

    def _closest(self, form: str, word: Word) -> Analysis:
        proposed = raw_analysis(form, word)
        if known := self.dictionary.analyses(form):
            return known[0] if word.upos == NULL_TAG else nearest(proposed, known)
        if proposed.tag == NULL_TAG:
            return proposed
        return Analysis(proposed.lemma, self._model_tag(proposed.tag))

    def _symbols_of(self, word: Analysis) -> tuple[str, ...]:
        pieces = self.pieces_of([word.lemma])
        return (*pieces,) if word.tag == NULL_TAG else (*pieces, self._symbol_of_tag[word.tag])

    def words_of(self, symbols: Sequence[str]) -> list[Analysis]:
        """A cluster ID that follows no piece is passed over."""
        words: list[Analysis] = []
        start = 0
        for index, symbol in enumerate(symbols):
            if tag := self._tag_of_symbol.get(symbol):
                if lemmas := super().tokens_of(symbols[start:index]):
                    words += [Analysis(lemma, NULL_TAG) for lemma in lemmas[:-1]]
                    words.append(Analysis(lemmas[-1], tag))
                start = index + 1
        return words + [Analysis(lemma, NULL_TAG) for lemma in super().tokens_of(symbols[start:])]

    def continues_token(self, piece: str) -> bool:
        return piece in self._tag_of_symbol or super().continues_token(piece)

    def tokens_of(self, pieces: Sequence[str]) -> list[str]:
        """The best forms, not yet recased."""
        words = self.words_of(pieces)
        if self.chooser:
            return [options[0][0] for options in self._candidates(words)]
        return [self.dictionary.best(*word) for word in words]

    def inflections(
        self, symbols: Sequence[str], source: str | None = None, k: int = 10
    ) -> list[tuple[str, float]]:
        """Up to `k` different raw texts with their log-probabilities. `decode` gives the first."""
        if not 1 <= k <= MAX_K:
            raise InputError(f"the number of inflections must be from 1 to {MAX_K:,}, not {k}")
        texts: dict[str, float] = {}
        for forms, score in k_best(self._candidates(self.words_of(symbols)), k):
            texts.setdefault(self.text_of(forms, source), score)
        return list(texts.items())

    def _candidates(self, words: Sequence[Analysis]) -> list[Options]:
        candidates = [self.dictionary.candidates(*word) for word in words]
        return self.chooser.rank(words, candidates) if self.chooser else candidates

    def add_analysed(self, sentences: Iterable[Sequence[Word]]) -> None:
        """Enter the forms of more text, such as monolingual text."""
        counts = Counter(pair for words in sentences for pair in self.normalise(words))
        self.dictionary.add(
            Entry(*analysis, form, count) for (form, analysis), count in counts.most_common()
        )

    def add_table(self, entries: Iterable[Entry]) -> None:
        """Enter each form under every tag of the model that its own tag allows."""
        allowed = lru_cache(None)(lambda tag: [t for t in self.clusters if compatible(tag, t)])
        self.dictionary.add(
            Entry(lemma, tag, form, TABLE_COUNT)
            for lemma, listed, form, _ in entries
            if " " not in lemma + form
            for tag in allowed(listed)
            if form not in self.dictionary.forms(lemma, tag)
        )

    def to_state(self) -> dict[str, Any]:
        factored = {
            "version": STATE_VERSION,
            "dictionary": self.dictionary.to_state(),
            "clusters": self.clusters,
            "symbols": self.symbols,
            "tagger": self._tagger_state,
        }
        return {**super().to_state(), "factored": factored}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> FactoredPipeline:
        plain = Pipeline.from_state(state)
        try:
            factored = state["factored"]
            check_version("the factored pipeline", factored["version"], STATE_VERSION)
            dictionary = FormDictionary.from_state(plain.lang, factored["dictionary"])
            return cls(
                plain, dictionary, factored["clusters"], factored["symbols"], factored["tagger"]
            )
        except InputError:
            raise
        except KeyError, TypeError, ValueError, AttributeError:
            raise InputError("the factored pipeline is damaged") from None
