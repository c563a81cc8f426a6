"""The phrase-based models from their definitions: slow, and sharing no code with ours."""

import math
from collections import Counter, defaultdict
from itertools import product

MONOTONE, SWAP, DISCONTINUOUS = range(3)


def spans(length):
    return [(first, last) for first in range(length) for last in range(first, length)]


def consistent_pairs(source_length, target_length, links):
    """Inclusive spans (a, b, t, u) that hold a link, and that no link leaves."""
    return [
        (a, b, t, u)
        for (a, b), (t, u) in product(spans(source_length), spans(target_length))
        if any(a <= s <= b for s, _ in links)
        and all((a <= s <= b) == (t <= e <= u) for s, e in links)
    ]


def orientations(pair, links, neighbours):
    """Towards the previous and the next phrase. `links` include the sentences' corners."""
    a, b, t, u = pair
    result = []
    for row, straight, crossed, edge in ((t - 1, a - 1, b + 1, 3), (u + 1, b + 1, a - 1, 2)):
        touching = [other for other in neighbours if other[edge] == row]
        is_straight, is_crossed = (straight, row) in links, (crossed, row) in links
        if (is_straight and not is_crossed) or any(o[edge - 2] == straight for o in touching):
            result.append(MONOTONE)
        elif (is_crossed and not is_straight) or any(o[3 - edge] == crossed for o in touching):
            result.append(SWAP)
        else:
            result.append(DISCONTINUOUS)
    return result


def phrase_table(corpus, width):
    """By both phrases: the counts, and the scores under each most frequent alignment."""
    alignments, turns, word_links = defaultdict(Counter), defaultdict(Counter), Counter()
    for source, target, links in corpus:
        word_links.update((source[s], target[e]) for s, e in links)
        word_links.update((w, None) for s, w in enumerate(source) if all(s != k[0] for k in links))
        word_links.update((None, w) for e, w in enumerate(target) if all(e != k[1] for k in links))
        blocks = consistent_pairs(len(source), len(target), links)
        phrases = [(a, b, t, u) for a, b, t, u in blocks if b - a < width and u - t < width]
        cornered = {*links, (-1, -1), (len(source), len(target))}
        for a, b, t, u in phrases:
            key = tuple(source[a : b + 1]), tuple(target[t : u + 1])
            alignments[key][frozenset((s - a, e - t) for s, e in links if a <= s <= b)] += 1
            for model, neighbours in enumerate(([], phrases, blocks)):
                before, after = orientations((a, b, t, u), cornered, neighbours)
                turns[key].update([6 * model + before, 6 * model + 3 + after])
    totals, word_totals = (Counter(), Counter()), (Counter(), Counter())
    for side in range(2):
        for key, found in alignments.items():
            totals[side][key[side]] += found.total()
        for words, count in word_links.items():
            word_totals[side][words[side]] += count

    def lexical(key, links, side):
        weight = 1.0
        for position, word in enumerate(key[side]):
            others = [key[1 - side][k[1 - side]] for k in links if k[side] == position] or [None]
            weight *= sum(
                word_links[(other, word) if side else (word, other)] / word_totals[1 - side][other]
                for other in others
            ) / len(others)
        return weight

    table = {}
    for key, found in alignments.items():
        count, of_source, of_target = found.total(), totals[0][key[0]], totals[1][key[1]]
        table[key] = {
            "counts": [of_target, of_source, count],
            "reordering": [(turns[key][column] + 0.5) / (count + 1.5) for column in range(18)],
            "scores": {
                links: [
                    count / of_target,
                    lexical(key, links, 0),
                    count / of_source,
                    lexical(key, links, 1),
                ]
                for links, times in found.items()
                if times == max(found.values())
            },
        }
    return table


class Operations:
    """The operation sequence of a translation, with its gaps kept as a set."""

    def __init__(self, is_rare):
        self.is_rare = is_rare
        self.sequence, self.covered, self.gaps = [], set(), set()
        self.cursor = self.right = self.distance = self.insertions = self.open = self.deleted = 0

    def add_phrase(self, start, source, target, links):
        def delete_from(s):
            while s < len(source) and all(s != link[0] for link in links):
                self.generate(start + s, f"delete:{source[s]}")
                self.deleted += 1
                s += 1

        delete_from(0)
        done = set()
        for e, word in enumerate(target):
            if all(e != link[1] for link in links):
                self.sequence.append(f"insert:{word}")
            elif e not in done:
                targets = {e}
                for _ in target:
                    sources = {s for s, other in links if other in targets}
                    targets = {other for s, other in links if s in sources}
                done |= targets
                name = "_".join(
                    [
                        *(source[s] for s in sorted(sources)),
                        "to",
                        *(target[k] for k in sorted(targets)),
                    ]
                )
                if len(sources) == len(targets) == 1 and self.is_rare(source[min(sources)]):
                    name = "copy"
                for s in sorted(sources):
                    self.generate(start + s, name if s == min(sources) else "continue")
                    delete_from(s + 1)

    def insert_gap(self):
        self.sequence.append("gap")
        self.gaps.add(self.cursor)
        self.insertions += 1

    def generate(self, place, name):
        if place > self.cursor:
            if self.cursor not in self.covered:
                self.insert_gap()
            if self.cursor == self.right:
                self.cursor = place
            else:
                self.sequence.append("forward")
                self.cursor = self.right
        if place < self.cursor:
            if self.cursor < self.right and self.cursor not in self.covered:
                self.insert_gap()
            self.cursor = max(gap for gap in self.gaps if gap <= place)
            self.sequence.append(f"back:{sum(gap >= self.cursor for gap in self.gaps)}")
            if self.cursor == place:
                self.gaps.remove(place)
        if self.cursor < place:
            self.insert_gap()
        self.sequence.append(name)
        if name != "continue":
            self.distance += place - min({*range(place + 1)} - self.covered)
        self.covered.add(place)
        self.cursor, self.right = place + 1, max(self.right, place + 1)
        self.open += len(self.gaps)


def affiliates(length, links):
    """For each target position. An unaligned one borrows from the nearest, right first."""
    result = []
    for e in range(length):
        nearest = min((other for _, other in links), key=lambda other: (abs(other - e), -other))
        sources = sorted(s for s, other in links if other == nearest)
        result.append(sources[(len(sources) - 1) // 2])
    return result


def derivations(source, options, limit, covered=frozenset(), end=0):
    """Every sequence of (start, end, option) that covers the source within the distortion limit."""
    if len(covered) == len(source):
        yield []
        return
    gap = min({*range(len(source))} - covered)
    for first, last in spans(len(source)):
        span = {*range(first, last + 1)}
        can_return = first == gap or last + 1 - gap <= limit
        if not span & covered and abs(first - end) <= limit and can_return:
            for rest in derivations(source, options, limit, covered | span, last + 1):
                for option in options(tuple(source[first : last + 1])):
                    yield [(first, last + 1, option), *rest]


def reordering_features(derivation):
    """Six for each of the word-based, phrase-based and hierarchical models."""

    def orientation(span, start, end):
        return MONOTONE if start == span[1] else SWAP if end == span[0] else DISCONTINUOUS

    features, stack, covered, previous = [0.0] * 18, [], set(), None
    for start, end, option in derivation:
        adjacent = orientation(previous or (0, 0), start, end)
        backward = [adjacent, adjacent, orientation(stack[-1] if stack else (0, 0), start, end)]
        forward = [adjacent, adjacent, DISCONTINUOUS]
        if previous and start >= previous[1] and previous[1] not in covered:
            forward[2] = MONOTONE
        if previous and end <= previous[0] and previous[0] - 1 not in covered:
            forward[2] = SWAP
        for model in range(3):
            column = 6 * model + backward[model]
            features[column] += math.log(option["reordering"][column])
            if previous:
                column = 6 * model + 3 + forward[model]
                features[column] += math.log(previous[2]["reordering"][column])
        stack.append((start, end))
        while len(stack) > 1 and orientation(stack[-2], *stack[-1]) != DISCONTINUOUS:
            stack[-2:] = [(min(stack[-2] + stack[-1]), max(stack[-2] + stack[-1]))]
        covered.update(range(start, end))
        previous = start, end, option
    return features
