"""One sentence's translations as n-gram votes, and the evidence that a reference has an n-gram."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from fairseq_plugins.combination.guards import NUMBER, WORD, classify
from fairseq_plugins.combination.method import Tokens, system_features
from fairseq_plugins.combination.vote.ngram_votes import (
    FIRST_SLOT,
    LAST_SYMBOL,
    ORDER,
    PREFIX,
    SUFFIX,
    NgramVotes,
    count_votes,
)
from fairseq_plugins.combination.vote.seams import START, STOP, Inputs, describe
from fairseq_plugins.combination.vote.splicing import spell
from fairseq_plugins.combination.vote.tokens import Translation
from fairseq_plugins.text.compiling import cached_njit
from fairseq_plugins.text.languages import conventions_of

BOUNDARY = ""
MAJORITY_TRUST = 0.45  # Under a half, since systems that always agree share one vote.
MAX_ORDERS = {"word": 4, "character": 6}
VOTE_EVIDENCE = (
    *("bias", "share", "log_share", "repeat", "lone_voter", "log_voters", "unanimous"),
    *("log_share_of_parts", "agreement", "agreement_by_share", "log_independent_share"),
)
WORD_EVIDENCE = ("boundaries", "marks", "numbers", "capitals", "log_letters")


def evidence_names(unit: str, systems: Sequence[str]) -> list[str]:
    traits = WORD_EVIDENCE if unit == "word" else ()
    return [*VOTE_EVIDENCE, *traits, *system_features("vote", systems)]


class Tally(NamedTuple):
    """The votes in one unit, words or characters."""

    table: NgramVotes
    spellings: np.ndarray
    spelling_starts: np.ndarray
    usual_length: float
    orders: np.ndarray  # [slots] From 0.
    evidence: np.ndarray  # [slots, evidence]


class Ballot:
    """The translations of one line. At least one has words; empty ones abstain."""

    def __init__(self, translations: Sequence[Translation], trust: np.ndarray) -> None:
        self._translations = translations
        self.ids = {BOUNDARY: 0}
        padded = [(BOUNDARY, *own.tokens, BOUNDARY) if own.tokens else () for own in translations]
        tokens = [self.ids.setdefault(token, len(self.ids)) for row in padded for token in row]
        self.vocabulary = list(self.ids)
        self.tokens = np.array(tokens, np.int32)
        lengths = np.array([len(row) for row in padded])
        self._bounds = np.concatenate([[0], lengths.cumsum()])
        self._trust = trust * (lengths > 0) / trust[lengths > 0].sum()
        self.ends, self.trust = self._bounds[1:][lengths > 0], self._trust[lengths > 0]

    def translations(self) -> list[np.ndarray]:
        """Each as a hypothesis: its positions in `tokens`."""
        return [np.arange(*bounds) for bounds in pairwise([0, *self.ends.tolist()])]

    def majority(self) -> bytes | None:
        """The tokens that most systems wrote, unless those have little of the trust."""
        lines = [self.tokens[own].tobytes() for own in self.translations()]
        commonest, count = Counter(lines).most_common(1)[0]
        if 2 * count <= len(lines):
            return None
        return (
            commonest
            if self.trust @ [own == commonest for own in lines] >= MAJORITY_TRUST
            else None
        )

    def inputs(self, lang: str) -> Inputs:
        roles, depths = np.zeros((2, len(self.tokens)), np.int32)
        for first, own in zip((self._bounds[:-1] + 1).tolist(), self._translations, strict=True):
            for stop, start in zip(own.stops, own.starts, strict=True):
                roles[first + stop] |= STOP
                roles[first + start] |= START
            for opening, closing in own.pairs:
                depths[first + opening : first + closing] += 1
        traits = [describe(token, lang) for token in self.vocabulary]
        kinds, stems, agreement, address = np.transpose(traits).copy()
        early_verbs = conventions_of(lang).early_verbs
        return Inputs(
            self.tokens, self.ends, roles, depths, kinds, stems, agreement, address, early_verbs
        )

    def pieces(self) -> list[str]:
        """The text at each position. Of translations that differ only in spaces, the commonest."""
        voters = [own for own in self._translations if own.tokens]
        support: dict[Tokens, dict[str, tuple[float, list[str]]]] = {}
        for own, trust in zip(voters, self.trust.tolist(), strict=True):
            spellings, text = support.setdefault(own.tokens, {}), "".join(own.pieces)
            spellings[text] = spellings.get(text, (0.0,))[0] + trust, own.pieces
        usual = (max(support[own.tokens].values(), key=itemgetter(0))[1] for own in voters)
        return [piece for pieces in usual for piece in ("", *pieces)]

    def symbols(self, unit: str, tokens: Tokens) -> np.ndarray:
        """Spell text from outside, such as a reference."""
        if unit == "character":
            return _code_points("".join(tokens))
        return np.array([0, *(self.ids.get(token, len(self.ids)) for token in tokens), 0], np.int32)

    def tally(self, unit: str) -> Tally:
        if unit == "word":
            starts = np.arange(len(self.vocabulary) + 1)
            spellings = starts.astype(np.int32)
            traits = np.array([_traits(token) for token in self.vocabulary])
        else:
            starts = np.cumsum([0, *map(len, self.vocabulary)])
            spellings = _code_points("".join(self.vocabulary))
            traits = np.zeros((0, 0))
        symbols, offsets = spell(spellings, starts, self.tokens)
        bounds = offsets[self._bounds]
        table = count_votes(symbols, bounds[1:], MAX_ORDERS[unit])

        shared = (table.votes.T @ table.votes).astype(float)
        sizes = shared.diagonal()
        similarity = (2 * shared + 1) / (sizes + sizes[:, None] + 1)
        agreement = float(self._trust @ similarity @ self._trust)
        # Systems that say the same throughout the sentence are less than independent witnesses.
        independent = self._trust / (similarity**2).sum(axis=1)
        evidence = _evidence(table, self._trust, independent / independent.sum(), agreement, traits)
        orders = table.grams[table.slot_grams, ORDER] - 1
        usual_length = float((bounds[1:] - bounds[:-1]) @ self._trust)
        return Tally(table, spellings, starts, usual_length, orders, evidence)


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.int32).copy()


@lru_cache(maxsize=1 << 16)
def _traits(token: str) -> tuple[float, ...]:
    kind = classify(token)[0]
    is_mark = token != BOUNDARY and kind not in (WORD, NUMBER)
    return token == BOUNDARY, is_mark, kind == NUMBER, token[:1].isupper(), np.log1p(len(token))


@cached_njit(nogil=True, fastmath=True)
def _evidence(
    table: NgramVotes,
    trust: np.ndarray,
    independent: np.ndarray,
    agreement: float,
    traits: np.ndarray,
) -> np.ndarray:
    """The columns of `evidence_names`. An n-gram's slots come after those of its parts."""
    grams, votes = table.grams, table.votes
    first_trait, first_vote = len(VOTE_EVIDENCE), len(VOTE_EVIDENCE) + traits.shape[1]
    evidence = np.zeros((len(votes), first_vote + len(trust)), np.float32)
    for slot, gram in enumerate(table.slot_grams):
        share = independent_share = voters = 0.0
        for system in range(len(trust)):
            vote = evidence[slot, first_vote + system] = votes[slot, system]
            share += vote * trust[system]
            independent_share += vote * independent[system]
            voters += vote
        prefix, suffix = (
            grams[grams[gram, PREFIX], FIRST_SLOT],
            grams[grams[gram, SUFFIX], FIRST_SLOT],
        )
        has_parts = grams[gram, ORDER] > 1
        evidence[slot, 0] = 1
        evidence[slot, 1] = share
        evidence[slot, 2] = np.log(share)
        evidence[slot, 3] = slot > grams[gram, FIRST_SLOT]
        evidence[slot, 4] = voters == 1
        evidence[slot, 5] = np.log(voters)
        evidence[slot, 6] = share > 1 - 1e-9
        evidence[slot, 7] = evidence[prefix, 2] + evidence[suffix, 2] if has_parts else 0
        evidence[slot, 8] = agreement
        evidence[slot, 9] = agreement * share
        evidence[slot, 10] = np.log(independent_share)
        for trait in range(traits.shape[1]):
            before = evidence[prefix, first_trait + trait] if has_parts else 0
            evidence[slot, first_trait + trait] = before + traits[grams[gram, LAST_SYMBOL], trait]
    return evidence
