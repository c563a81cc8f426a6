"""A parsed English sentence, and changing its words."""

import re
from collections.abc import Sequence
from functools import cache, cached_property

from lemminflect import getAllLemmas, getInflection

from fairseq_plugins.morphology.conllu import Word
from fairseq_plugins.text.tokenizers import make_tokenizer


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


TOKENIZER = make_tokenizer("en")
ARTICLES = ("a", "an")
FINITE_TAGS = ("VBD", "VBZ", "VBP")

_VOWEL_SOUND = re.compile(
    r"(?!uni[^mnd]|u[bkrst][aeiou]|eu|ewe|on[ce]|oui)[aeiou]|hour|honest|hono|heir"
)
_CLAUSE_LINKS = word_set(
    "and but or so as while whilst when whenever where because if unless until since before after "
    "though although that who whom whose which what why how than"
)


@cache
def spellings(lemma: str, tag: str) -> tuple[str, ...]:
    """What lemminflect's dictionary has for a Penn Treebank tag, the usual form first."""
    return getInflection(lemma, tag, inflect_oov=False)


def inflect(lemma: str, tag: str) -> str | None:
    return next(iter(spellings(lemma, tag)), None)


class English:
    """Positions count from 0."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.forms = [word.form.lower() for word in words]

    @cached_property
    def text(self) -> str:
        return TOKENIZER.detokenize([word.form for word in self.words])

    def form(self, index: int) -> str:
        return self.forms[index] if 0 <= index < len(self.forms) else ""

    def upos(self, index: int) -> str:
        return self.words[index].upos if 0 <= index < len(self.words) else ""

    def relation(self, index: int) -> str:
        return self.words[index].deprel.partition(":")[0]

    def dependents(self, index: int, *relations: str) -> list[int]:
        """Those with one of the relations, or all."""
        found = [n for n, word in enumerate(self.words) if word.head == index + 1]
        return [n for n in found if not relations or self.relation(n) in relations]

    def plain_words(self, upos: str) -> list[int]:
        """Those of a part of speech that are written as ordinary words, not as names or codes."""
        return [
            index
            for index, word in enumerate(self.words)
            if word.upos == upos
            and word.form.isalpha()
            and (word.form.islower() or (index == 0 and word.form.istitle()))
        ]

    def lemma(self, index: int) -> str:
        return self.words[index].lemma.lower() if self.form(index) else ""

    def tags(self, index: int, *tags: str) -> list[str]:
        """Those of the tags that give the word's form from its lemma."""
        return [tag for tag in tags if self.forms[index] in spellings(self.lemma(index), tag)]

    def replace(self, changes: dict[int, str]) -> str:
        """The text with words in place of those at some positions; `a` and `an` are put right."""
        forms = [changes.get(index, word.form) for index, word in enumerate(self.words)]
        for index, new in changes.items():
            if self.form(index - 1) in ARTICLES and index - 1 not in changes:
                forms[index - 1] = "an" if _VOWEL_SOUND.match(new) else "a"
        text = TOKENIZER.detokenize(" ".join(forms).split())
        return text[0].upper() + text[1:]

    @cached_property
    def root(self) -> int:
        return next(index for index, word in enumerate(self.words) if not word.head)

    @property
    def is_clause(self) -> bool:
        """Unlike a heading or a caption."""
        return any("VerbForm=Fin" in word.feats for word in self.words)

    @cached_property
    def finite_verb(self) -> int | None:
        """The verb that carries the tense, if this is a statement of one clause."""
        subjects = self.dependents(self.root, "nsubj")
        verb = min([*self.dependents(self.root, "aux", "cop"), self.root])
        finite = [n for n, word in enumerate(self.words) if "VerbForm=Fin" in word.feats]
        if finite != [verb] or len(subjects) != 1 or subjects[0] > verb or "?" in self.forms:
            return None
        agrees = self.tags(verb, "VBD", "VBZ") or not self._is_third_singular(subjects[0])
        is_sure = agrees and self.tags(verb, *FINITE_TAGS) and not self._may_hide_a_clause(verb)
        return verb if is_sure else None

    def _is_third_singular(self, index: int) -> bool:
        features = self.words[index].features
        is_singular = features.get("Number") == "Sing" and not self.dependents(index, "conj")
        return is_singular and features.get("Person", "3") == "3"

    def _may_hide_a_clause(self, verb: int) -> bool:
        """Taggers take many verbs for nouns, as in `while a woman watches`."""
        if (
            verb == self.root
            and self.form(verb + 1).endswith("s")
            and self._may_be_finite(verb + 1)
        ):
            return True  # Either may be the verb in `a dog with brown marks jumps`.
        for index, form in enumerate(self.forms):
            if form in (";", ":") or (form in _CLAUSE_LINKS and not self._joins_modifiers(index)):
                later = (n for n in range(index + 1, len(self.forms)) if n != verb)
                if index > verb and any(map(self._may_be_finite, later)):
                    return True
                if index == verb - 1 or (index < verb and form not in ("and", "or")):
                    return True
        return False

    def _joins_modifiers(self, index: int) -> bool:
        return self.upos(index - 1) == self.upos(index + 1) == "ADJ"

    def _may_be_finite(self, index: int) -> bool:
        is_verb = self.upos(index) in ("VERB", "AUX") or getAllLemmas(self.forms[index], "VERB")
        in_phrase = self.upos(index - 1) in ("DET", "ADJ", "ADP", "NUM", "PART")
        return bool(is_verb) and not in_phrase and not self.forms[index].endswith("ing")
