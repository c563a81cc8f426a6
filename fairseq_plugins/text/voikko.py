"""Analyses of Finnish words by Voikko, whose library and dictionary are system packages."""

import re
import threading
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from fairseq_plugins.text.errors import InputError

# In a transducer's output: a field such as `[Xp]talo[X]`, a tag such as `[Sine]`, or text.
_ITEM = re.compile(r"\[X(\w)\](.*?)\[X\]|\[(\w+)\]|([^[]+)")
_LOCK = threading.Lock()  # An instance of Voikko serves one thread at a time.


@dataclass
class Part:
    """A member of a compound or a derivational suffix, with the endings that follow it."""

    start: int
    end: int
    is_suffix: bool = False
    base: str = ""  # The lemma of a member; for a suffix, the end of its dictionary form.
    tags: dict[str, int] = field(default_factory=dict)  # Such as `Sine`, with their last position.
    joints: list[int] = field(default_factory=list)  # Where a listed compound's members meet.


@cache
def load_voikko() -> Any:
    import libvoikko

    try:
        return libvoikko.Voikko("fi")
    except OSError, libvoikko.VoikkoException:
        raise InputError(
            "Finnish morphology needs Voikko and its dictionary; "
            "on Debian or Ubuntu, run `apt install libvoikko1 voikko-fi`"
        ) from None


def analyse(word: str) -> list[dict[str, str]]:
    """Every reading, with Voikko's own attributes: `BASEFORM`, `CLASS`, `SIJAMUOTO` and so on."""
    with _LOCK:
        return load_voikko().analyze(word)


def parts_of(analysis: dict[str, str]) -> list[Part]:
    """The structure of a reading, with positions in the analysed word."""
    parts = [Part(0, 0)]
    for kind, value, tag, text in _ITEM.findall(analysis.get("FSTOUTPUT", "")):
        part = parts[-1]
        closed = "Bc" in part.tags
        if part.end > part.start and (closed or tag.startswith("L")):
            parts.append(part := Part(part.end, part.end, is_suffix=not closed))
        if kind in ("p", "j"):
            part.base = value.replace("=", "")
        elif tag == "Bm":
            part.joints.append(part.end)
        elif tag:
            part.tags[tag] = part.end
        part.end += len(text)
    return parts
