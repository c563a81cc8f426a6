"""Where one translation may give way to another: at a seam, a token that both have in one place.

A hypothesis is an array of positions in the inputs, from one boundary token to another.
"""

import re
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from fairseq_plugins.combination.method import SPLICES
from fairseq_plugins.text.compiling import cached_njit
from fairseq_plugins.text.languages import conventions_of

LINE, SENTENCE, CLAUSE, WORD = map(SPLICES.index, ("line", "sentence", "clause", "word"))
STOP, START = 1, 2  # A token's role, if it ends or starts a sentence within its line.
# A token's kind. Chinese and Japanese marks join clauses that do not depend on each other's form.
OTHER, CLAUSE_MARK, LOOSE_MARK, CLAUSE_OPENER, CONTENT_WORD, NAME = range(6)
# Columns of a splice: hypothesis[FIRST:AFTER] gives way to DONOR_FIRST:DONOR_AFTER of a donor.
FIRST, AFTER, DONOR_FIRST, DONOR_AFTER = range(4)

MAX_BLOCKS = 3  # in one splice
MAX_MOVE = 12  # How many shared tokens a word is followed across.
LEAD = 3  # A verb or pronoun among a sentence's first so many tokens may refer to the one before.
CLASS_BITS, GROUPS = 4, 4  # For each group of `Conventions.agreement`.

_MARKS = dict.fromkeys(",;:–—-،؛", CLAUSE_MARK) | dict.fromkeys("，；：、", LOOSE_MARK)


class Inputs(NamedTuple):
    """One line's translations, laid end to end, each between two boundary tokens."""

    tokens: np.ndarray  # [positions]
    ends: np.ndarray  # [translations]
    roles: np.ndarray  # [positions]
    depths: np.ndarray  # [positions] How many brackets and tags are open after the token.
    kinds: np.ndarray  # [vocabulary]
    stems: np.ndarray  # [vocabulary]
    agreement: np.ndarray  # [vocabulary] A bit for each gender and number that a word shows.
    address: np.ndarray  # [vocabulary] A bit for its way to say `you`.
    early_verbs: bool


@lru_cache(maxsize=1 << 17)
def describe(token: str, lang: str) -> tuple[int, int, int, int]:
    """Its entries in the four fields of `Inputs` that describe the vocabulary."""
    if token[:1].isupper() or token[:1].isdigit():
        kind = NAME
    elif token == '"' or re.fullmatch(conventions_of(lang).clause_openers, token):
        kind = CLAUSE_OPENER
    else:
        kind = CONTENT_WORD if token[3:4].isalpha() else _MARKS.get(token, OTHER)
    agreement = address = 0
    if _any_class(lang).fullmatch(token):
        agreement, address = (
            sum(bit for bit, pattern in classes if pattern.fullmatch(token))
            for classes in _word_classes(lang)
        )
    return kind, hash(token[:5].lower()), agreement, address


@lru_cache
def _any_class(lang: str) -> re.Pattern[str]:
    """Most words are in none, which one pattern tells sooner than each of them."""
    patterns = (own.pattern.removeprefix("(?i)") for _, own in chain(*_word_classes(lang)))
    return re.compile("|".join(patterns), re.IGNORECASE)


@lru_cache
def _word_classes(lang: str) -> list[list[tuple[int, re.Pattern[str]]]]:
    conventions = conventions_of(lang)
    return [
        [
            (1 << (CLASS_BITS * group + number), re.compile(pattern))
            for group, patterns in enumerate(groups)
            for number, pattern in enumerate(patterns)
        ]
        for groups in (conventions.agreement, [conventions.forms_of_address])
    ]


@cached_njit(nogil=True)
def _anchors(tokens: np.ndarray, donor: np.ndarray) -> np.ndarray:
    """The pairs of places of a longest common subsequence. The boundaries always match."""
    rows, columns = len(tokens) - 1, len(donor) - 1
    common = np.zeros((rows + 1, columns + 1), np.int16)
    for i in range(rows - 1, 0, -1):
        for j in range(columns - 1, 0, -1):
            skipping = max(common[i + 1, j], common[i, j + 1])
            common[i, j] = common[i + 1, j + 1] + 1 if tokens[i] == donor[j] else skipping
    anchors = np.zeros((rows + 1, 2), np.int64)
    size, i, j = 1, 1, 1
    while i <= rows:
        while tokens[i] != donor[j]:
            if j == columns or (i < rows and common[i + 1, j] >= common[i, j + 1]):
                i += 1
            else:
                j += 1
        anchors[size, 0], anchors[size, 1] = i, j
        size, i, j = size + 1, i + 1, j + 1
    return anchors[:size]


@cached_njit(nogil=True)
def _resumes(inputs: Inputs, tokens: np.ndarray) -> bool:
    """Whether a mark among the tokens is followed by one that opens no clause."""
    for i in range(1, len(tokens)):
        if inputs.kinds[tokens[i - 1]] == CLAUSE_MARK and inputs.kinds[tokens[i]] != CLAUSE_OPENER:
            return True
    return False


@cached_njit(nogil=True)
def _mark_clauses(
    inputs: Inputs, ours: np.ndarray, theirs: np.ndarray, anchors: np.ndarray, seams: np.ndarray
) -> None:
    """A mark is a seam if the same word follows in both, so that the next clause joins on alike.

    Before a name or a number, a comma is more likely to be within a list. And after a second
    mark, a word that opens no clause may resume the one that the first mark has interrupted.
    That word vouches for the rest of its clause only in a language whose verbs come early.
    """
    previous = 0  # The last shared mark in this sentence.
    for anchor in range(1, len(anchors)):
        i, j = anchors[anchor, 0], anchors[anchor, 1]
        unshared = (
            ours[anchors[anchor - 1, 0] + 1 : i + 1],
            theirs[anchors[anchor - 1, 1] + 1 : j + 1],
        )
        if not inputs.early_verbs and (
            _resumes(inputs, unshared[0]) or _resumes(inputs, unshared[1])
        ):
            seams[previous] = 0
        if seams[anchor] or anchor == len(anchors) - 1:
            previous = 0
        elif inputs.kinds[ours[i]] == LOOSE_MARK:
            seams[anchor] = CLAUSE
        elif inputs.kinds[ours[i]] == CLAUSE_MARK:
            is_alike, following = ours[i + 1] == theirs[j + 1], inputs.kinds[ours[i + 1]]
            if previous and following != CLAUSE_OPENER and not (is_alike and inputs.early_verbs):
                seams[previous] = 0
            elif is_alike and following != NAME:
                seams[anchor] = CLAUSE
            previous = anchor


@cached_njit(nogil=True)
def _close_crossed(
    inputs: Inputs, ours: np.ndarray, theirs: np.ndarray, anchors: np.ndarray, seams: np.ndarray
) -> None:
    """A splice that ends between a word's places in the two texts would lose it or double it."""
    gaps = len(anchors) - 1
    for gap in range(gaps):
        for i in range(anchors[gap, 0] + 1, anchors[gap + 1, 0]):
            if inputs.kinds[ours[i]] < CONTENT_WORD:
                continue
            nearest, stem = -gaps - MAX_MOVE, inputs.stems[ours[i]]
            for other in range(max(gap - MAX_MOVE, 0), min(gap + MAX_MOVE + 1, gaps)):
                for j in range(anchors[other, 1] + 1, anchors[other + 1, 1]):
                    if inputs.stems[theirs[j]] == stem and abs(other - gap) < abs(nearest - gap):
                        nearest = other
            if nearest >= 0:
                seams[min(gap, nearest) + 1 : max(gap, nearest) + 1] = 0


@cached_njit(nogil=True)
def forms_of_address(inputs: Inputs, tokens: np.ndarray) -> int:
    forms = 0
    for token in tokens:
        forms |= inputs.address[token]
    return forms


@cached_njit(nogil=True)
def _close_disagreeing(
    inputs: Inputs, ours: np.ndarray, theirs: np.ndarray, anchors: np.ndarray, seams: np.ndarray
) -> None:
    """Where the texts differ in gender or number, the cause may lie in an earlier clause.

    So that clause stays with its sentence's start, and with the sentence before if it has no
    subject of its own. If they differ alike twice, they see one person differently throughout
    the line, and so they do if they say `you` differently.
    """
    if forms_of_address(inputs, ours) != forms_of_address(inputs, theirs):
        seams[:-1] = 0
    conflicts = 0
    earlier = sentence = left = own = other = 0
    for right in range(1, len(anchors)):
        for i in range(anchors[right - 1, 0] + 1, anchors[right, 0]):
            own |= inputs.agreement[ours[i]]
        for j in range(anchors[right - 1, 1] + 1, anchors[right, 1]):
            other |= inputs.agreement[theirs[j]]
        if not seams[right]:
            continue
        start = anchors[sentence, 0]
        leads = left == sentence and inputs.agreement[ours[start : start + LEAD]].any()
        for shift in range(0, CLASS_BITS * GROUPS, CLASS_BITS):
            group = (1 << CLASS_BITS) - 1 << shift
            if own & ~other & group and other & ~own & group:
                seams[(earlier if leads else sentence) + 1 : left + 1] = 0
                conflict = (own ^ other) & group
                if conflicts & conflict == conflict:
                    seams[:-1] = 0
                conflicts |= conflict
        # A sentence's stop and the next one's start are two seams in a row.
        if seams[right] == SENTENCE:
            earlier, sentence = sentence if right > sentence + 2 else earlier, right
        left, own, other = right, 0, 0


@cached_njit(nogil=True)
def find_blocks(inputs: Inputs, rule: int, hypothesis: np.ndarray, donor: np.ndarray) -> np.ndarray:
    """The stretches from one seam to the next in which the two differ, as splices."""
    ours, theirs = inputs.tokens[hypothesis], inputs.tokens[donor]
    anchors = _anchors(ours, theirs)
    seams = np.zeros(len(anchors), np.int64)  # SENTENCE, CLAUSE or WORD; 0 is no seam.
    for anchor in range(len(anchors) if rule != LINE else 0):
        own, other = hypothesis[anchors[anchor, 0]], donor[anchors[anchor, 1]]
        if inputs.roles[own] & inputs.roles[other]:
            seams[anchor] = SENTENCE
        elif rule == WORD:
            seams[anchor] = WORD
    if rule == CLAUSE:
        _mark_clauses(inputs, ours, theirs, anchors, seams)
    seams[-1] = SENTENCE
    if rule in (SENTENCE, CLAUSE):
        _close_crossed(inputs, ours, theirs, anchors, seams)
        _close_disagreeing(inputs, ours, theirs, anchors, seams)
    blocks = np.empty((len(anchors), 4), np.int64)
    size = left = 0
    for right in range(1, len(anchors)):
        i, j = anchors[right, 0], anchors[right, 1]
        if seams[right] and inputs.depths[hypothesis[i]] == inputs.depths[donor[j]]:
            if max(i - anchors[left, 0], j - anchors[left, 1]) > right - left:
                blocks[size, FIRST], blocks[size, AFTER] = anchors[left, 0] + 1, i
                blocks[size, DONOR_FIRST], blocks[size, DONOR_AFTER] = anchors[left, 1] + 1, j
                size += 1
            left = right
    return blocks[:size]


@cached_njit(nogil=True)
def propose(inputs: Inputs, rule: int, hypothesis: np.ndarray) -> np.ndarray:
    """Every distinct splice that takes one block from an input, or a few in a row.

    Their donor is all the inputs, so that its places are positions.
    """
    splices = np.empty((len(hypothesis) * len(inputs.ends) * MAX_BLOCKS, 4), np.int64)
    seen = {0}
    size = begin = 0
    for end in inputs.ends:
        blocks = find_blocks(inputs, rule, hypothesis, np.arange(begin, end))
        for left in range(len(blocks)):
            for right in range(left, min(left + MAX_BLOCKS, len(blocks))):
                first, after = blocks[left, FIRST], blocks[right, AFTER]
                start, stop = begin + blocks[left, DONOR_FIRST], begin + blocks[right, DONOR_AFTER]
                key = first * len(hypothesis) + after
                for position in range(start, stop):
                    key = key * 0x9E3779B97F4A7C1 + inputs.tokens[position]
                if key not in seen:
                    seen.add(key)
                    splices[size, FIRST], splices[size, AFTER] = first, after
                    splices[size, DONOR_FIRST], splices[size, DONOR_AFTER] = start, stop
                    size += 1
        begin = end
    return splices[:size]


@cached_njit(nogil=True)
def spliced(hypothesis: np.ndarray, donor: np.ndarray, splice: np.ndarray) -> np.ndarray:
    """The seam that ends the splice is the donor's too, for the spaces that stand before it."""
    donated = donor[splice[DONOR_FIRST] : splice[DONOR_AFTER] + 1]
    return np.concatenate((hypothesis[: splice[FIRST]], donated, hypothesis[splice[AFTER] + 1 :]))
