"""Training pairs that teach a model to copy: real ones, with random numbers and names put in."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice

from fairseq_plugins.corpus.slots import Kind, Slot, SlotFinder, is_count, words_of
from fairseq_plugins.corpus.word_alignment import align_words
from fairseq_plugins.text.documents.building import STAND_INS
from fairseq_plugins.text.languages import base_language

MIN_PAIRS = 10_000  # Fewer are aligned badly, and would give too few examples to learn from.
SHARE = 0.15  # examples for each training pair
MAX_EXAMPLES = 10_000

_MAX_SAMPLED = 40_000  # Counts are rare, but need no alignment.
_MAX_ALIGNED = 12_000
_MAX_CHARACTERS = 200
_STEM_LENGTH = 5  # Stems are frequent enough to align in a small sample.
_COUNT_USES = 3  # of one pair
_SLOTS_FILLED = 2  # in one example
_DIGITS = (1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 8, 9)  # in a whole number
_DECIMAL_COMMA = ("cs", "fi", "lv")
_WITH_DECIMAL_COMMA = str.maketrans(".,", ", ")

Pair = Sequence[str]


def make_copy_examples(
    pairs: Iterable[Pair], size: int, languages: Sequence[str]
) -> Iterator[tuple[str, ...]]:
    """From a seeded sample of the raw `pairs`, of which there are `size`."""
    draw = random.Random(0)
    chosen = set(draw.sample(range(size), min(size, _MAX_SAMPLED)))
    sample = [
        pair
        for index, pair in enumerate(pairs)
        if index in chosen and max(map(len, pair)) <= _MAX_CHARACTERS
    ]
    draw.shuffle(sample)
    finder = SlotFinder(languages[0], languages[1], (pair[0] for pair in sample))
    wanted = min(round(size * SHARE), MAX_EXAMPLES)
    counted = [(pair, slots) for pair in sample if (slots := list(finder.counts(*pair)))]
    frames = list(islice(cycle(counted), min(len(counted) * _COUNT_USES, wanted // 3)))
    frames += islice(_with_nouns(sample[:_MAX_ALIGNED], finder), wanted - len(frames))
    for pair, slots in frames:
        yield _filled(pair, slots, languages, draw)


def _with_nouns(pairs: Sequence[Pair], finder: SlotFinder) -> Iterator[tuple[Pair, list[Slot]]]:
    words = ([[word[0] for word in words_of(line)] for line in pair] for pair in pairs)
    links = list(align_words(words, symmetrization="intersection", stem_length=_STEM_LENGTH))
    for pair, own in zip(pairs, links, strict=True):
        if slots := list(finder.around_nouns(words_of(pair[0]), words_of(pair[1]), own)):
            yield pair, slots


def _filled(
    pair: Pair, slots: Sequence[Slot], languages: Sequence[str], draw: random.Random
) -> tuple[str, ...]:
    chosen: list[Slot] = []
    # Slots for a whole phrase are the rarer kind, and where stand-ins will be.
    for slot in sorted(slots, key=lambda own: draw.random() / (2 if own.source else 1)):
        if len(chosen) < _SLOTS_FILLED and not any(map(slot.touches, chosen)):
            chosen.append(slot)
    edits: tuple[list[tuple[range, str]], ...] = ([], [])
    for slot, name in zip(chosen, draw.sample(STAND_INS, len(chosen)), strict=True):
        texts = [name, name + slot.ending]
        if slot.kind is not Kind.NAME:
            number = _count(draw) if slot.kind is Kind.COUNT else _number(draw)
            texts = [_localised(number, lang) for lang in languages]
        for side, place, text in zip(edits, (slot.source, slot.target), texts, strict=True):
            side.append((place, text if place else f" {text}"))
    return tuple(map(_edited, pair, edits, strict=True))


def _edited(line: str, edits: Iterable[tuple[range, str]]) -> str:
    for place, text in sorted(edits, key=lambda edit: -edit[0].start):
        line = line[: place.start] + text + line[place.stop :]
    return line


def _whole(draw: random.Random) -> int:
    digits = draw.choice(_DIGITS)
    number = draw.randrange(10 ** (digits - 1), 10**digits)
    # Round numbers are common, and a run of one digit is the hardest thing to copy.
    return round(number, -draw.randrange(digits)) if draw.random() < 0.2 else number


def _count(draw: random.Random) -> str:
    number = _whole(draw)
    while not is_count(str(number)):
        number = _whole(draw)
    form = draw.random()
    if form < 0.1 and number < 1000:
        return f"{draw.randrange(1, number)}-{number}"
    return f"{number:,}" if form < 0.3 else str(number)


def _number(draw: random.Random) -> str:
    """As English writes it."""
    small = draw.randrange(10 ** draw.randint(1, 3))
    forms = {
        str(_whole(draw)): 6,
        f"{_whole(draw):,}": 1,
        f"{small}.{draw.randrange(10 ** draw.randint(1, 3)):0{draw.randint(1, 2)}}": 1.5,
        f"{draw.randrange(24)}:{draw.randrange(60):02}": 1,
        f"{small}-{small + draw.randrange(1, 100)}": 1,
    }
    return draw.choices(list(forms), list(forms.values()))[0]


def _localised(number: str, lang: str) -> str:
    has_comma = base_language(lang) in _DECIMAL_COMMA
    return number.translate(_WITH_DECIMAL_COMMA) if has_comma else number
