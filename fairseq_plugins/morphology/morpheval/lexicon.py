"""The words that a variant may bring in: WordNet's, and those that the text itself uses."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from lemminflect import getAllLemmas

from fairseq_plugins.morphology.morpheval.english import English, inflect, spellings, word_set
from fairseq_plugins.morphology.morpheval.wordnet import (
    ANTONYM,
    HYPONYM,
    PEOPLE,
    SIMILAR,
    TOP_NOUNS,
    Synset,
    WordNet,
)

# Verb frames, from wninput(5).
SOMEBODY_ACTS = 2
INTRANSITIVE = frozenset({1, SOMEBODY_ACTS, 4, 22})
TRANSITIVE = frozenset({8, 9, 10, 11})

_PERSONAL_SUBJECTS = word_set("i you he she we they")
# Taggers call these adjectives, but they work as determiners.
_DETERMINER_LIKE = word_set(
    "other same own only many much few several more most less such first second third last next "
    "certain whole former latter various"
)
_MIN_SHARE_ALONE = 0.05
_COMMON_COUNT = 3


class Lexicon:
    """With a `vocabulary`, no other word is brought in. `seen` holds the words of the text."""

    def __init__(
        self, wordnet: WordNet, seen: Collection[str], vocabulary: Collection[str] | None = None
    ) -> None:
        self.wordnet = wordnet
        self._seen, self._vocabulary = seen, vocabulary
        self.people: list[str] = []
        self.described_people: list[str] = []
        self.verbs_that_stand_alone: list[str] = []
        self._people: set[str] = set()
        self._described_people: set[str] = set()
        self.substitutes = cache(self._substitutes)
        self._uses: Counter[str] = Counter()
        self._uses_alone: Counter[str] = Counter()

    def learn(self, sentences: Iterable[English]) -> None:
        """Collect nouns for people, such nouns with an adjective, and verbs such as `smile`."""
        for sentence in sentences:
            self._learn_people(sentence)
            for index in sentence.plain_words("VERB"):
                lemma = sentence.lemma(index)
                self._uses[lemma] += 1
                ends_clause = sentence.form(index + 1) in (".", "!", "and", "while", "as")
                self._uses_alone[lemma] += ends_clause and self.has_human_subject(sentence, index)
        self.people = sorted(self._people)
        self.described_people = sorted(self._described_people)
        self.verbs_that_stand_alone = sorted(filter(self._stands_alone, self._uses))

    def _learn_people(self, sentence: English) -> None:
        adjectives = self.descriptive_adjectives(sentence)
        for index in sentence.plain_words("NOUN"):
            noun = sentence.forms[index]
            has_article = {sentence.form(index - 1), sentence.form(index - 2)} & {"a", "an"}
            is_common = self.wordnet.sense_counts(noun, "NOUN")
            if has_article and is_common and self.is_person(noun) and self.is_known(noun):
                self._people.add(noun)
                adjective = sentence.form(index - 1)
                if index - 1 in adjectives and self.is_known(adjective):
                    self._described_people.add(f"{adjective} {noun}")

    def _stands_alone(self, verb: str) -> bool:
        sense = self.usual_sense(verb, "VERB", among_all_uses=False)
        frames = sense.frames_of(verb) if sense else set()
        is_often_alone = self._uses_alone[verb] >= _MIN_SHARE_ALONE * self._uses[verb]
        return is_often_alone and SOMEBODY_ACTS in frames and frames <= INTRANSITIVE

    def is_known(self, form: str) -> bool:
        """Whether the form is in real use; an inflection library also offers `deader`."""
        return form in (self._seen if self._vocabulary is None else self._vocabulary)

    def allows(self, form: str) -> bool:
        return self._vocabulary is None or form in self._vocabulary

    def usual_sense(self, lemma: str, upos: str, among_all_uses: bool = True) -> Synset | None:
        """The first sense, if it has at least half of the uses, so that a reader will assume it."""
        rivals = ("NOUN", "VERB", "ADJ", "ADV") if among_all_uses else (upos,)
        uses = sum(sum(self.wordnet.sense_counts(lemma, rival)) for rival in rivals)
        is_usual = 2 * max(self.wordnet.sense_counts(lemma, upos), default=0) >= uses
        return self.wordnet.first_sense(lemma, upos) if is_usual else None

    def is_person(self, noun: str) -> bool:
        sense = self.usual_sense(noun, "NOUN")
        if sense is None or self.wordnet.first_sense(noun, "ADJ"):
            return False
        return sense.category == PEOPLE or (sense.category == TOP_NOUNS and "person" in sense.words)

    def has_human_subject(self, sentence: English, verb: int) -> bool:
        lemmas = (sentence.lemma(n) for n in sentence.dependents(verb, "nsubj"))
        return any(lemma in _PERSONAL_SUBJECTS or self.is_person(lemma) for lemma in lemmas)

    def is_countable(self, noun: str) -> bool:
        """lemminflect gives a mass noun its singular as a plural too, as it does `dog`."""
        plurals = spellings(noun, "NNS")
        return bool(plurals) and (noun not in plurals or self._is_a_being(noun))

    def _is_a_being(self, noun: str) -> bool:
        sense = self.wordnet.first_sense(noun, "NOUN")
        is_being = sense is not None and any(
            self.wordnet.is_kind_of(sense, kind) for kind in ("person", "mammal", "bird")
        )
        return is_being and inflect(noun, "NNS") != noun

    def is_in_set_phrase(self, sentence: English, index: int) -> bool:
        """As `hot` is in `hot dog`, and `give` in `give up`."""
        before, word, after = map(sentence.lemma, (index - 1, index, index + 1))
        phrases = (f"{before}_{word}", f"{word}_{after}", f"{before}_{word}_{after}")
        return any(phrase in self.wordnet for phrase in phrases)

    def descriptive_adjectives(self, sentence: English) -> list[int]:
        """Those in the positive degree that modify the next word and are not modified."""
        return [
            index
            for index in sentence.plain_words("ADJ")
            if sentence.upos(index + 1) == "NOUN"
            and sentence.upos(index - 1) not in ("ADV", "ADJ", "CCONJ", "PUNCT", "NOUN")
            and sentence.forms[index] not in _DETERMINER_LIKE
            and sentence.words[index].features.get("Degree", "Pos") == "Pos"
            and self.wordnet.first_sense(sentence.forms[index], "ADJ")
        ]

    def _substitutes(
        self, lemma: str, upos: str, tag: str, frames: frozenset[int] = frozenset()
    ) -> list[str]:
        """Forms of synonyms and antonyms, then of narrower words; the commonest first in each.

        A verb must share one of `frames` with the verb that it replaces.
        """
        sense = self.usual_sense(lemma, upos, among_all_uses=False)
        if sense is None:
            return []
        shared = sense.frames_of(lemma).intersection(frames)
        forms = []
        for synsets in self._neighbours(sense):
            words = [
                word
                for synset in synsets
                for word in synset.words
                if word.isalpha() and word.islower() and word != lemma
                if self.usual_sense(word, upos, among_all_uses=upos != "VERB") == synset
                if upos != "VERB" or shared & synset.frames_of(word)
                if upos != "NOUN" or self.is_countable(word)
                if word in getAllLemmas(word, upos).get(upos, ()) and word not in _DETERMINER_LIKE
            ]
            counts = {word: sum(self.wordnet.sense_counts(word, upos)) for word in words}
            for word, count in Counter(counts).most_common():
                form = word if tag in ("JJ", "NN") else inflect(word, tag)
                is_common = self._vocabulary is None and count >= _COMMON_COUNT
                if form and (is_common or self.is_known(form)):
                    forms.append(form)
        return list(dict.fromkeys(forms))

    def _neighbours(self, sense: Synset) -> Iterator[list[Synset]]:
        opposites = list(self.wordnet.related(sense, ANTONYM))
        yield [sense, *opposites]
        # The narrower words of a verb's opposite stray too far: `die`, `be born`, `hatch`.
        for synset in (sense, *(() if sense.upos == "VERB" else opposites)):
            yield list(self.wordnet.related(synset, SIMILAR if sense.upos == "ADJ" else HYPONYM))
