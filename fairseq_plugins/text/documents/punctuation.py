"""Keeping a translation's punctuation true to its source's."""

import regex

from fairseq_plugins.text.documents.loops import GONE

_ENDING = regex.compile(
    r"(?P<stop>[.!?…,;:]*+)(?P<closing>[\p{Pe}\p{Pi}\p{Pf}\"']*+)", regex.REVERSE
)
_MARKUP = regex.compile(r"[\"()\[\]{}<>`*_|\\]")
_QUOTES = regex.compile('["“”„«»]')


def without_strays(translation: str, source: str) -> str:
    """Blank out unpaired brackets and quotation marks, and markup that the source does not have.

    One of them would break the string, tag or link that the sentence stands in.
    """
    if not _MARKUP.search(translation):
        return translation
    # Any quotation may be written with straight marks, and an aside may gain brackets.
    allowed = {*source, *"()", *('"' if _QUOTES.search(source) else "")}
    strays = {own for own in _MARKUP.findall(translation) if own not in allowed}
    for opening, closing in ("()", "[]"):
        if translation.count(opening) != translation.count(closing):
            strays |= {opening, closing}
    if len(_QUOTES.findall(translation)) % 2:
        strays.add('"')
    if not strays:
        return translation
    stray = f"[{regex.escape(''.join(strays))}]++"
    return regex.sub(
        rf"(?:^| ){stray}(?=[\s.,!?]|$)|{stray}", lambda m: GONE * len(m[0]), translation
    )


def without_leading_comma(translation: str) -> str:
    """A phrase that was learnt from the middle of a sentence may bring one."""
    is_led = translation.startswith((", ", "; ", ": "))
    return 2 * GONE + translation[2:] if is_led else translation


def with_ending(translation: str, source: str) -> str:
    """A fragment gains no full stop, and a question stays one."""
    translation = translation.rstrip(f"{GONE} ")
    wanted, found = _ENDING.match(source), _ENDING.match(translation)
    stem = translation[: found.start()].rstrip(f"{GONE} ")
    if wanted["closing"] and wanted["stop"] and found["stop"]:
        return translation
    if found["closing"]:  # A quotation or an aside may hold the sentence's end.
        return translation if found["stop"] else translation + wanted["stop"]
    # Other scripts have marks of their own.
    return stem + wanted["stop"] if found["stop"] or stem[-1:].isalnum() else translation
