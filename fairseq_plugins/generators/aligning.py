"""Between a segment's words and a neural model's pieces, in both directions."""

from fairseq_plugins.generators.constraints import MAX_CONSTRAINTS, Speller, TokenConstraint
from fairseq_plugins.generators.translations import Translation
from fairseq_plugins.models.codec import Codec
from fairseq_plugins.text.documents.alignment import positions_of, word_alignment, words_of_pieces
from fairseq_plugins.text.documents.restoring import Restored, restore
from fairseq_plugins.text.documents.segments import WORD, Segment
from fairseq_plugins.text.languages import conventions_of


class Aligner:
    def __init__(self, codec: Codec, right_to_left: bool) -> None:
        self._pipelines = codec.source.pipeline, codec.target.pipeline
        self._conventions = conventions_of(codec.target.pipeline.lang)
        self._right_to_left = right_to_left
        self.speller = Speller(codec.target, right_to_left)

    def constraints(self, segment: Segment, pieces: list[str]) -> list[TokenConstraint]:
        if not segment.constraints:
            return []
        words = words_of_pieces(self._pipelines[0], pieces, segment.text)
        all_words = range(len(WORD.findall(segment.text)))
        constraints = [
            TokenConstraint(
                self.speller.automaton(own.phrases),
                # Of a term by itself, a model looks mostly at the end symbol.
                range(len(pieces) + 1)
                if own.words == all_words
                else positions_of(own.words, words),
                own.follows,
                own.has_article,
                bool(own.term),
            )
            for own in segment.constraints[:MAX_CONSTRAINTS]
        ]
        if not self._right_to_left:
            return constraints
        follows = [False, *(own.follows for own in constraints[:0:-1])]
        return [own._replace(follows=f) for own, f in zip(constraints[::-1], follows, strict=True)]

    def unplaced(self, segment: Segment, translation: Translation) -> tuple[str, ...]:
        """The glossary's terms that were skipped, or that the search could not place."""
        given = segment.constraints[:MAX_CONSTRAINTS][:: -1 if self._right_to_left else 1]
        unmet = (own for bit, own in enumerate(given) if not translation.parts[0].met >> bit & 1)
        names = (own.term for own in (*unmet, *segment.constraints[len(given) :]) if own.term)
        return (*names, *segment.skipped_terms)

    def restore(self, segment: Segment, translation: Translation) -> Restored:
        [part], alignment = translation.parts, None
        if segment.needs_alignment and part.attention is not None:
            alignment = word_alignment(
                part.attention.numpy()[:-1, :-1],
                self._pipelines,
                (part.source, part.target),
                (segment.text, translation.text),
            )
        return restore(segment, translation.text, alignment, self._conventions)
