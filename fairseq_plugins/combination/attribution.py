"""Cutting a combined line into few, long parts, each with the systems that wrote it."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import regex

from fairseq_plugins.combination.abstention import length
from fairseq_plugins.combination.vote.tokens import Translation, read_translations

# The cost of a cut. Two at clause marks are likelier to be the real splices than one between words.
AT_SENTENCE, AT_CLAUSE, AT_WORD, BEFORE_MARK = 10, 12, 25, 26
TELLING_LENGTH = 16  # A stretch of fewer letters may be in a line by chance.
CONTEXT = 4  # Tokens on each side that tell whether a short stretch is in the same place.
SAME_PLACE = 2  # The points that it needs: see `Attribution._place`.
OCCURRENCES = 3  # How many are tried on each side of the place where a stretch is expected.

_CLAUSE_MARK = regex.compile(r"[\p{Terminal_Punctuation}\p{Dash_Punctuation}…]")
_SPACES = regex.compile(r"\s*+")


class Part(NamedTuple):
    """A stretch of the output, with the spaces after it."""

    text: str
    spans: dict[int, tuple[int, int]]  # For each system that wrote it, where in its line.


class Attribution:
    """An output that equals no input. Each token is coded as a character, to search by `find`."""

    def __init__(self, output: str, votes: dict[int, str], lang: str) -> None:
        self.own, *others = read_translations([output, *votes.values()], lang)
        self.output, self.inputs = output, dict(zip(votes, others, strict=True))
        vocabulary = set(self.own.tokens)
        codes = {token: chr(number) for number, token in enumerate(vocabulary, 1)}
        self.words = {code for token, code in codes.items() if token[:1].isalnum()}

        def coded(translation: Translation) -> str:
            return "".join([codes.get(token, "\0") for token in translation.tokens])

        self.code = coded(self.own)
        self.bounds = {0, *self.own.starts, len(self.code)}  # Of the sentences.
        self.codes = {system: coded(each) for system, each in self.inputs.items()}
        self.ends = {system: _ends(each) for system, each in self.inputs.items()}

    def parts(self) -> list[Part]:
        if not self.code:
            return [Part(self.output, {})]
        starts, spans, ends = [], list[dict[int, tuple[int, int]]](), _ends(self.own)
        for first, after in pairwise(self._cuts()):
            writers = self._writers(first, after)
            if writers or not spans or spans[-1]:  # What no system wrote stays together.
                starts.append(_start(self.own, ends, first) if first else 0)
                spans.append(writers)
        texts = (self.output[start:end] for start, end in pairwise([*starts, None]))
        return list(map(Part, texts, spans, strict=True))

    def _cuts(self) -> list[int]:
        """The cheapest cuts that leave each part within some input. A sentence that all systems
        wrote is set apart, or it would be credited to whoever wrote the next one.
        """
        cuts, matches = [0], _longest_matches(self.code, set(self.codes.values()))
        sentences = pairwise(sorted(self.bounds))
        for _, run in groupby(sentences, lambda sentence: self._all_wrote(*sentence)):
            cuts += self._cheapest_cuts(cuts[-1], max(after for _, after in run), matches)
        return cuts

    def _all_wrote(self, first: int, after: int) -> bool:
        return all(self._place(first, after, code) is not None for code in self.codes.values())

    def _cheapest_cuts(self, first: int, after: int, matches: list[int]) -> list[int]:
        """Those after `first`, up to `after`. Of equally cheap ones, the latest are taken."""
        previous = {}
        window = deque([(first, 0)])  # The cuts within reach, with their costs, which rise.
        for cut in range(first + 1, after + 1):
            while window[0][0] < cut - max(matches[cut], 1):  # A token may be in no input.
                window.popleft()
            previous[cut], cost = window[0]
            cost += self._cost(cut)
            while window and window[-1][1] >= cost:
                window.pop()
            window.append((cut, cost))
        cuts = [after]
        while previous[cuts[-1]] != first:
            cuts.append(previous[cuts[-1]])
        return cuts[::-1]

    def _cost(self, cut: int) -> int:
        if cut in self.bounds:
            return AT_SENTENCE
        before, after = self.own.tokens[cut - 1 : cut + 1]
        if _CLAUSE_MARK.match(after) and not self.own.pieces[cut][0].isspace():
            return BEFORE_MARK
        return AT_CLAUSE if _CLAUSE_MARK.match(before) else AT_WORD

    def _writers(self, first: int, after: int) -> dict[int, tuple[int, int]]:
        spans = {}
        for system, code in self.codes.items():
            if (place := self._place(first, after, code)) is not None:
                ends = self.ends[system]
                spans[system] = (
                    _start(self.inputs[system], ends, place),
                    ends[place + after - first],
                )
        return spans

    def _place(self, first: int, after: int, code: str) -> int | None:
        """Where an input has the stretch. A short one counts only among the same neighbours."""
        stretch, size = self.code[first:after], after - first
        if stretch not in code:
            return None
        expected = first * len(code) // len(self.code)

        def likeness(place: int) -> int:
            """A point for each word nearby in both, and for the very next token being the same."""
            sides = zip(
                _sides(self.code, first, after), _sides(code, place, place + size), strict=True
            )
            return sum(
                (ours[:1] == theirs[:1]) + len(self.words.intersection(ours, theirs))
                if ours or theirs
                else SAME_PLACE  # Both lines start or end there.
                for ours, theirs in sides
            )

        places = _occurrences(stretch, code, expected)
        best = max(places, key=lambda place: (likeness(place), -abs(place - expected)))
        tokens = self.own.tokens[first:after]
        if length("".join(tokens)) >= TELLING_LENGTH:
            return best
        ends_clause = size > 1 and bool(_CLAUSE_MARK.match(tokens[-1]))
        points = likeness(best) + ends_clause + (abs(best - expected) <= 1)
        return best if points >= SAME_PLACE else None


def _longest_matches(code: str, texts: Iterable[str]) -> list[int]:
    """For each prefix of `code`, the size of its longest suffix that is in any of the texts.

    They are run through the suffix automaton of `code`, so the time is linear.
    """
    moves: list[dict[str, int]] = [{}]
    links, sizes, prefixes = [-1], [0], [0]

    def add_state(own_moves: dict[str, int], link: int, size: int) -> int:
        moves.append(own_moves)
        links.append(link)
        sizes.append(size)
        return len(moves) - 1

    for token in code:
        state, new = prefixes[-1], add_state({}, 0, len(prefixes))
        prefixes.append(new)
        while state >= 0 and moves[state].setdefault(token, new) == new:
            state = links[state]
        if state >= 0:
            old = links[new] = moves[state][token]
            if sizes[old] > sizes[state] + 1:
                links[new] = links[old] = add_state({**moves[old]}, links[old], sizes[state] + 1)
                while state >= 0 and moves[state][token] == old:
                    moves[state][token], state = links[new], links[state]
    found = [0] * len(moves)
    for text in texts:
        state = size = 0
        for token in text:
            while state and token not in moves[state]:
                state, size = links[state], sizes[links[state]]
            if state := moves[state].get(token, 0):
                size += 1
                found[state] = max(found[state], size)
    states = sorted(range(1, len(moves)), key=sizes.__getitem__)
    for state in reversed(states):  # What was found was found with all its suffixes.
        if found[state]:
            found[links[state]] = sizes[links[state]]
    for state in states:
        found[state] = found[state] or found[links[state]]
    return [found[state] for state in prefixes]


def _sides(code: str, first: int, after: int) -> tuple[str, str]:
    """The tokens before a stretch and those after it, the nearest first."""
    return code[max(first - CONTEXT, 0) : first][::-1], code[after : after + CONTEXT]


def _occurrences(stretch: str, code: str, near: int) -> Iterator[int]:
    later, earlier = near - 1, near
    for _ in range(OCCURRENCES):
        if (later := code.find(stretch, later + 1)) < 0:
            break
        yield later
    for _ in range(OCCURRENCES):
        if (earlier := code.rfind(stretch, 0, earlier + len(stretch) - 1)) < 0:
            break
        yield earlier


def _ends(translation: Translation) -> list[int]:
    """How many characters the first 0, 1, 2, ... tokens take."""
    return [0, *accumulate(map(len, translation.pieces))]


def _start(translation: Translation, ends: list[int], token: int) -> int:
    return ends[token + 1] - len(_SPACES.sub("", translation.pieces[token], count=1))
