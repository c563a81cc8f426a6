"""Text that went through a wrong encoding: repairing it, and noticing what is beyond repair."""

import re
from contextlib import suppress
from functools import cache

import ftfy

from fairseq_plugins.text.languages import base_language

# Each language's accented letters, and the Windows code page that older texts are saved in.
_ALPHABETS = {
    "cs": ("áčďéěíňóřšťúůýž", "cp1250"),
    "lv": ("āčēģīķļņšūž", "cp1257"),
    "fi": ("äöåšž", "cp1252"),
}
_LETTERS = "".join(letters for letters, _ in _ALPHABETS.values())
_PUNCTUATION = "„“”‚‘’–—…"
# Misread UTF-8 always holds something else; finding that is far quicker than asking ftfy.
_SUSPECT = re.compile(f"[^\0-\x7f{_LETTERS}{_PUNCTUATION}]")
_FAMILIAR = re.compile(f"[\0-\x7f\xa0{_LETTERS}{_LETTERS.upper()}{_PUNCTUATION}]*")
# ftfy overlooks many misreadings in these. It provides the first two, which allow every byte.
_CODE_PAGES = ("sloppy-windows-1250", "sloppy-windows-1257", "iso8859-2")
_MAX_ESCAPINGS = 3
_LOST_BYTE = "\ufffd"

_DEBRIS = re.compile(f"[{_LOST_BYTE}\x80-\x9f]|[ÂÃ][\xa1-\xaa\xac-\xba]|â€")
# Question marks that stand for letters, unlike the one in index.php?id=1.
_LOST_LETTER = re.compile(r"\?(?:(?<=[\w? ]\?)|(?<=^\?))[^\W\d_](?![\w-]{0,40}=)")
# These may be real, as in "Miksi? hän kysyi.", so they count only if no accent is left.
_LOST_LAST_LETTER = re.compile(r"\?(?<=[\w?]\?)(?:[,.](?!\.)| [a-z])")


def repair_encoding(line: str) -> str:
    if line.isascii() or not _SUSPECT.search(line) or _LOST_BYTE in line:
        return line
    for code_page in _CODE_PAGES:
        with suppress(UnicodeError):
            if _FAMILIAR.fullmatch(repaired := line.encode(code_page).decode()):
                return repaired
    return line if _FAMILIAR.fullmatch(line) else ftfy.fix_encoding(line)


def resolve_entities(line: str) -> str:
    """Also those that were escaped again, as in `&amp;quot;`."""
    for _ in range(_MAX_ESCAPINGS):
        if "&" not in line:
            break
        line = ftfy.fixes.unescape_html(line)
    return line


def is_broken(line: str, lang: str | None = None) -> bool:
    """Whether letters were lost, or `lang`'s own code page was read as the Western one."""
    if "?" in line and _LOST_LETTER.search(line):
        return True
    letters, lost, misread = _misreadings(lang)
    if line.isascii():
        return bool(letters and _LOST_LAST_LETTER.search(line))
    return bool(_DEBRIS.search(line)) or not misread.isdisjoint(line) and lost.isdisjoint(line)


@cache
def _misreadings(lang: str | None) -> tuple[str, frozenset[str], frozenset[str]]:
    """The accented letters, those that Windows-1252 shows as others (ř), and those others (ø)."""
    letters, code_page = _ALPHABETS.get(base_language(lang) if lang else "", ("", "cp1252"))
    letters += letters.upper()
    shown = letters.encode(code_page).decode("sloppy-windows-1252")
    return letters, frozenset(letters) - set(shown), frozenset(shown) - set(letters)
