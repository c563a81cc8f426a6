"""Whether a model can copy long numbers at all, which saves it a hopeless first try."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from fairseq_plugins.text.documents.numbers import NUMBER, has_digits_of
from fairseq_plugins.text.documents.segments import Segment
from fairseq_plugins.text.languages import Conventions

LONG_NUMBER = 3  # digits. Even a poor model has learnt many shorter numbers by heart.
_TRIES, _LEAST_COPIED = 12, 3


class NumberProbe:
    """Asks the model once, with fixed sentences, so that no line depends on those before it."""

    def __init__(
        self, translate: Callable[[Sequence[str]], Iterable[str]], source: Conventions
    ) -> None:
        self._translate, self._sentence = translate, source.sentence_with_number

    def will_lose(self, segment: Segment) -> bool:
        digits = (sum(map(str.isdigit, number.text)) for number in segment.numbers)
        return max(digits, default=0) >= LONG_NUMBER and not self._copies

    @cached_property
    def _copies(self) -> bool:
        if not self._sentence:
            return True
        draw = random.Random(0)
        lengths = (LONG_NUMBER + at % 3 for at in range(_TRIES))
        numbers = [str(draw.randrange(10 ** (length - 1), 10**length)) for length in lengths]
        texts = self._translate([self._sentence.format(number) for number in numbers])
        copied = (
            any(has_digits_of(written, number) for written in NUMBER.findall(text))
            for number, text in zip(numbers, texts, strict=True)
        )
        return sum(copied) >= _LEAST_COPIED
