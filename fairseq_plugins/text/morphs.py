"""Segmenting into morphs, `talo→ ←ssa`, with BPE over them and a closed vocabulary if wanted."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise, product
from typing import Any

from sentencepiece import SentencePieceProcessor

from fairseq_plugins.text.cutters import CACHED_WORDS, CUTTERS, Cutter, cheapest_spans
from fairseq_plugins.text.segmenters import SYMBOL_LIKE, Escaper, Segmenter, train_bpe

_ESCAPER = Escaper("→←")
_JOINT = "→←"
# SentencePiece joins characters, so each morph borrows one from beyond the basic plane.
_STAND_INS = range(0x10000, 0x110000)
_MIN_PIECE_COUNT = 2
_FRAGMENT_LENGTHS = (2, 3)
_FRAGMENT_SHARE = 0.15
_COST_OF_CUTTING_A_MORPH = 1000


class MorphSegmenter(Segmenter):
    """`→` ends a piece that the next one continues, and `←` starts that one."""

    kind = "morphs"

    def __init__(
        self, cutter: Cutter, joins: Iterable[str] = (), pieces: Iterable[str] | None = None
    ) -> None:
        """`joins` are the pieces that BPE makes, in order. `pieces` closes the vocabulary."""
        self._cutter = cutter
        self._ranks = {piece: rank for rank, piece in enumerate(dict.fromkeys(joins))}
        self._pieces = None if pieces is None else dict.fromkeys(pieces)
        self._segment_word = lru_cache(CACHED_WORDS)(self._segment_new_word)

    @classmethod
    def learn(
        cls, cutter: Cutter, word_counts: Mapping[str, int], joins: int = 0, size: int | None = None
    ) -> MorphSegmenter:
        """Learn up to `joins` joins of morphs and, with `size`, a vocabulary of about that size."""
        if not joins and size is None:
            return cls(cutter)
        words = {_marked_morphs(cutter, word): count for word, count in word_counts.items()}
        learnt = _learn_joins(words, joins)
        joiner = cls(cutter, learnt)
        if size is None:
            return joiner
        groups: Counter[tuple[str, ...]] = Counter()
        for morphs, count in words.items():
            for group in joiner._group(morphs):
                groups[group] += count
        return cls(cutter, learnt, _learn_pieces(groups, size))

    @property
    def pieces(self) -> list[str] | None:
        return None if self._pieces is None else list(self._pieces)

    def segment(self, tokens: Sequence[str]) -> list[str]:
        return list(chain.from_iterable(map(self._segment_word, tokens)))

    def join(self, pieces: Sequence[str]) -> list[str]:
        """A model may leave markers unmatched: `←` still joins, and `→` alone is dropped."""
        text = " ".join(pieces).replace(" ←", "").replace("→", "").replace("←", "")
        return _ESCAPER.unescape(text).split()

    def as_piece(self, token: str) -> str:
        return _ESCAPER.escape(token)

    def continues_token(self, piece: str) -> bool:
        return piece.startswith("←")

    def to_state(self) -> dict[str, Any]:
        return {
            "cutter": [self._cutter.kind, self._cutter.to_state()],
            "joins": list(self._ranks),
            "pieces": self.pieces,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> MorphSegmenter:
        kind, cutter_state = state["cutter"]
        return cls(CUTTERS[kind](**cutter_state), state["joins"], state["pieces"])

    def _segment_new_word(self, word: str) -> Sequence[str]:
        groups = self._group(_marked_morphs(self._cutter, word))
        if self._pieces is None:
            return [_fuse(group) for group in groups]
        return [piece for group in groups for piece in _spell(group, self._pieces)]

    def _group(self, morphs: Sequence[str]) -> list[tuple[str, ...]]:
        """BPE: the runs of morphs that make one piece each."""
        groups: list[tuple[str, ...]] = [(morph,) for morph in morphs]
        while self._ranks and len(groups) > 1:
            rank, index = min(
                (self._ranks.get(_fuse(left + right), math.inf), index)
                for index, (left, right) in enumerate(pairwise(groups))
            )
            if rank == math.inf:
                break
            groups[index : index + 2] = [groups[index] + groups[index + 1]]
        return groups


def _marked_morphs(cutter: Cutter, word: str) -> tuple[str, ...]:
    escaped = _ESCAPER.escape(word)
    return tuple("→ ←".join(cutter.cut(word) if escaped == word else [escaped]).split(" "))


def _fuse(morphs: Iterable[str]) -> str:
    return "".join(morphs).replace(_JOINT, "")


def _learn_joins(words: Mapping[tuple[str, ...], int], joins: int) -> list[str]:
    words = {morphs: count for morphs, count in words.items() if len(morphs) > 1}
    if not joins or not words:
        return []
    frequent = (morph for morph, _ in Counter(chain.from_iterable(words)).most_common())
    stand_ins = dict(zip(frequent, map(chr, _STAND_INS), strict=False))
    counts = {
        "".join(stand_ins[morph] for morph in morphs): count
        for morphs, count in words.items()
        if all(morph in stand_ins for morph in morphs)
    }
    model = SentencePieceProcessor(
        model_proto=train_bpe(
            counts, len(stand_ins) + joins, add_dummy_prefix=False, split_by_unicode_script=False
        )
    )
    morph_of = {stand_in: morph for morph, stand_in in stand_ins.items()}
    pieces = model.id_to_piece(list(range(len(model))))
    return [_fuse(map(morph_of.__getitem__, piece)) for piece in pieces if len(piece) > 1][:joins]


class _Piece:
    """A marked piece, from which stretches can be taken with the markers that they need."""

    def __init__(self, marked: str) -> None:
        self.text = marked.strip(_JOINT)
        self._continues, self._is_continued = marked.startswith("←"), marked.endswith("→")

    def stretch(self, start: int, end: int) -> str:
        before = "←" if start or self._continues else ""
        after = "→" if end < len(self.text) or self._is_continued else ""
        return before + self.text[start:end] + after

    def fragments(self) -> Iterator[str]:
        for length in _FRAGMENT_LENGTHS:
            for start in range(len(self.text) - length + 1):
                yield self.stretch(start, start + length)


def _spell(morphs: Sequence[str], known: Mapping[str, None]) -> list[str]:
    """The fewest known pieces for a run of morphs. Only a morph that is unknown is cut inside."""
    fused = _fuse(morphs)
    if fused in known:
        return [fused]
    piece = _Piece(fused)
    boundaries = set(accumulate(len(morph.strip(_JOINT)) for morph in morphs))

    def cost(start: int, end: int) -> float:
        if end - start > 1 and piece.stretch(start, end) not in known:
            return math.inf
        return 1 if end in boundaries else _COST_OF_CUTTING_A_MORPH

    return [piece.stretch(*span) for span in cheapest_spans(len(piece.text), cost)]


def _learn_pieces(groups: Mapping[tuple[str, ...], int], size: int) -> list[str]:
    """Every character with any markers, the frequent pieces, and fragments that spell the rest."""
    counts: Counter[str] = Counter()
    for group, count in groups.items():
        counts[_fuse(group)] += count
    characters = sorted(set().union(*counts) - set(_JOINT))
    alphabet = ["".join(marked) for marked in product(("", "←"), characters, ("", "→"))]
    known = dict.fromkeys(alphabet)

    def admit(candidates: Counter[str], limit: int) -> None:
        for piece, count in candidates.most_common():
            if len(known) >= limit or count < _MIN_PIECE_COUNT:
                break
            if not SYMBOL_LIKE.fullmatch(piece):
                known[piece] = None

    # Morphs count on their own too, since a rare join falls apart into them.
    counts.update(chain.from_iterable(group for group in groups if len(group) > 1))
    reserve = int(_FRAGMENT_SHARE * max(size - len(known), 0))
    admit(counts, size - reserve)
    rare = (_Piece(piece) for piece in counts if piece not in known)
    fragments = Counter(chain.from_iterable(piece.fragments() for piece in rare))
    admit(fragments, min(size, len(known) + reserve))

    used: Counter[str] = Counter()
    for group, count in groups.items():
        for piece in _spell(group, known):
            used[piece] += count
    return list(dict.fromkeys([*(piece for piece, _ in used.most_common()), *alphabet]))
