"""What the estimators, and the readers of their files, have in common."""

import logging
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fairseq_plugins.text.errors import InputError

logger = logging.getLogger(__name__)

ORDERS = range(2, 7)  # What kenlm can load.
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
KENLM_BINARY = b"mmap lm "  # How such a file starts.
RIGHT_TO_LEFT = "# right-to-left"  # The first line of such an ARPA file.
NO_TEXT = "there is no text to train a language model on"


def check_order(order: int) -> None:
    if order not in ORDERS:
        raise InputError(f"the order must be {ORDERS[0]} to {ORDERS[-1]}, not {order}")


def warn_of_fallback(orders: Sequence[int]) -> None:
    if orders:
        logger.warning(
            "warning: the text is too small or too repetitive to estimate discounts for order %s; "
            "using the fallback discounts %g, %g and %g",
            ", ".join(map(str, orders)),
            *FALLBACK_DISCOUNTS,
        )


def start_of(path: str | Path) -> bytes:
    """A model's first bytes, unpacked if they are gzipped. A pipe is left unread."""
    if not Path(path).is_file():
        return b""
    with Path(path).open("rb") as stream:
        start = stream.read(4096)
    with suppress(zlib.error):
        return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(start)
    return start
