"""Inflecting a lemma as known lemmas with the same ending are inflected."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

from fairseq_plugins.text.languages import base_language

# Chosen on the development sets of the CoNLL-SIGMORPHON 2017 task.
_TRUST_IN_SHORTER_ENDINGS = 0.7
_COMPARED_LETTERS = 4
_LIKENESS_POWER = 8
_SHARE_WITH_USUAL_ENDING = 0.8

_NEGLIGIBLE = 0.02
_WORD_START = "\n"
_TO_BACK_VOWELS = str.maketrans("äöy", "aou")
_TO_FRONT_VOWELS = str.maketrans("aou", "äöy")


class _Change(NamedTuple):
    """From a lemma to a form. None for `prefix` stands for the tag's usual prefix and ending."""

    prefix: str | None
    removed: str
    added: str
    breaks_harmony: bool


class Analogy:
    """Learnt from the (lemma, tag, form) entries of one part of speech.

    Without each tag's usual prefix and ending, what remains of an entry is a change of the stem.
    Tags that mostly change stems alike, as Finnish `-ssa` and `-lla` do, share their entries.
    """

    def __init__(self, entries: Iterable[tuple[str, str, str]], lang: str) -> None:
        self._has_harmony = base_language(lang) == "fi"
        by_tag = defaultdict(list)
        for lemma, tag, form in entries:
            by_tag[tag].append((self._key(lemma), self._change(lemma, form)))
        self._usual = {tag: _usual_affixes(examples) for tag, examples in by_tag.items()}
        # Sorted by reversed lemma, so that the lemmas with one ending lie together.
        self._examples = sorted(
            (
                (key, tag, _without_usual(change, *self._usual[tag]))
                for tag, examples in by_tag.items()
                for key, change in examples
            ),
            key=lambda example: example[0],
        )
        self._keys = [key for key, _, _ in self._examples]
        self._groups: dict[str, dict[str, Counter[_Change]]] = defaultdict(dict)
        for key, tag, change in self._examples:
            self._groups[key[:_COMPARED_LETTERS]].setdefault(tag, Counter())[change] += 1
        self._likeness = lru_cache(None)(self._measure_likeness)
        self._votes = lru_cache(100_000)(self._count_votes)

    @property
    def tags(self) -> Iterable[str]:
        return self._usual.keys()

    def inflect(self, lemma: str, tag: str) -> dict[str, float]:
        """Forms with their probabilities, for one of `tags`. Longer shared endings count more."""
        key, folded = self._key(lemma), self._fold(lemma)
        place = bisect_left(self._keys, key)
        neighbours = self._keys[max(place - 1, 0) : place + 1]
        longest = max(len(commonprefix([key, other])) for other in neighbours)
        changes: dict[_Change, float] = defaultdict(float)
        undecided = 1.0
        for length in range(longest, -1, -1):
            votes = [v for v in self._votes(key[:length], tag) if folded.endswith(v[0].removed)]
            undecided /= sum(weight for _, weight in votes) + _TRUST_IN_SHORTER_ENDINGS
            for change, weight in votes:
                changes[change] += undecided * weight
            undecided *= _TRUST_IN_SHORTER_ENDINGS
            if undecided < _NEGLIGIBLE:
                break
        forms: dict[str, float] = defaultdict(float)
        for change, probability in changes.items():
            if form := self._apply(change, lemma, tag):
                forms[form] += probability / (1 - undecided)
        return forms

    def _count_votes(self, ending: str, tag: str) -> list[tuple[_Change, float]]:
        likeness = self._likeness(tag)
        start, stop = (bisect_left(self._keys, ending + last) for last in ("", "\U0010ffff"))
        branches: dict[str, dict[_Change, float]] = defaultdict(lambda: defaultdict(float))
        for key, other, change in self._examples[start:stop]:
            if other == tag or (change.prefix is None and other in likeness):
                branch = branches[key[: len(ending) + 1]]
                branch[change] += 1 if other == tag else likeness[other]
        # A change that follows many different letters is the one to expect after a new letter.
        votes: dict[_Change, float] = defaultdict(float)
        for branch in branches.values():
            total = max(sum(branch.values()), 1)
            for change, weight in branch.items():
                votes[change] += weight / total
        return list(votes.items())

    def _measure_likeness(self, tag: str) -> dict[str, float]:
        """From how often two tags change the stems of rhyming lemmas in the same way."""
        agreement: dict[str, float] = defaultdict(float)
        comparisons: Counter[str] = Counter()
        for group in self._groups.values():
            if own := group.get(tag):
                size = own.total()
                for other, changes in group.items():
                    same = sum(count * own[change] for change, count in changes.items())
                    agreement[other] += same / size / changes.total()
                    comparisons[other] += 1
        likeness = {
            other: (same / (comparisons[other] + 1)) ** _LIKENESS_POWER
            for other, same in agreement.items()
        }
        return {other: value for other, value in likeness.items() if value > _NEGLIGIBLE}

    def _key(self, lemma: str) -> str:
        return self._fold(lemma)[::-1] + _WORD_START

    def _fold(self, text: str) -> str:
        return text.translate(_TO_BACK_VOWELS) if self._has_harmony else text

    def _change(self, lemma: str, form: str) -> _Change:
        start = kept = 0
        for length in range(len(lemma), 0, -1):
            found = form.find(lemma[:length])
            # One letter in the middle of a form is chance.
            if found == 0 or (found > 0 and length > 1):
                start, kept = found, length
                break
        added = form[start + kept :]
        in_harmony = added.translate(_TO_BACK_VOWELS if _is_back(lemma) else _TO_FRONT_VOWELS)
        breaks_harmony = self._has_harmony and added != in_harmony
        return _Change(form[:start], self._fold(lemma[kept:]), self._fold(added), breaks_harmony)

    def _apply(self, change: _Change, lemma: str, tag: str) -> str:
        prefix, ending = self._usual[tag] if change.prefix is None else (change.prefix, "")
        added = change.added + ending
        if self._has_harmony and _is_back(lemma) == change.breaks_harmony:
            added = added.translate(_TO_FRONT_VOWELS)
        return prefix + lemma[: len(lemma) - len(change.removed)] + added


def _is_back(lemma: str) -> bool:
    """Whether a Finnish word takes `a`, `o` and `u` in its endings."""
    return next((letter in "aou" for letter in reversed(lemma) if letter in "aouäöy"), False)


def _usual_affixes(examples: Sequence[tuple[str, _Change]]) -> tuple[str, str]:
    prefixes = Counter(change.prefix or "" for _, change in examples)
    endings = Counter(
        change.added[start:] for _, change in examples for start in range(len(change.added) + 1)
    )
    enough = _SHARE_WITH_USUAL_ENDING * len(examples)
    ending = max((ending for ending, count in endings.items() if count >= enough), key=len)
    return prefixes.most_common(1)[0][0], ending


def _without_usual(change: _Change, prefix: str, ending: str) -> _Change:
    if change.prefix == prefix and change.added.endswith(ending):
        return change._replace(prefix=None, added=change.added.removesuffix(ending))
    return change
