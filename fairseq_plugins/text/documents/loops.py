"""Where a model has got stuck, and writes the same again and again."""

import regex

from fairseq_plugins.text.documents.segments import WORD

GONE = "\0"  # Takes the place of a character that is cut. No line holds one.

_LONGEST_PHRASE = 20
_SHORTEST_DOUBLED_PHRASE = 3  # Shorter ones may stand twice, as in `very, very`.
# Within a word, or of signs. Letters must come four times, for `III` and `www`.
_CHARACTERS = regex.compile(
    r"(?P<unit>\p{L})\1{3,}|(?P<unit>[^\d\s.\0\p{L}]|[^\d\s.\0]{2,12}?)\1{2,}"
)


def without_loops(translation: str, source: str) -> str:
    """Blank out whatever the translation repeats more often than its source repeats the like."""
    while loops := _find_loops(translation, source):
        characters = list(translation)
        for start, end in loops:
            characters[start:end] = GONE * (end - start)
        translation = "".join(characters)
    return translation


def _find_loops(translation: str, source: str) -> list[tuple[int, int]]:
    loops = []
    if repeats := _repeated_phrases(translation):
        in_source = _repeated_phrases(source)
        for length, ends in repeats:
            alike = (len(own) for words, own in in_source if words <= 2 * length <= 4 * words)
            allowed = max(alike, default=1)
            if len(ends) > allowed:
                loops.append((ends[allowed - 1], ends[-1]))
    # Whatever stands three times in a row makes a word with three of one character.
    may_repeat = any(len(word) - len(set(word)) >= 2 for word in translation.split())
    if may_repeat and (matches := list(_CHARACTERS.finditer(translation))):
        allowed = max(map(_copies, _CHARACTERS.finditer(source)), default=1)
        loops += [
            (match.start() + allowed * len(match["unit"]), match.end())
            for match in matches
            if _copies(match) > allowed
        ]
    return loops


def _copies(match: regex.Match) -> int:
    return len(match[0]) // len(match["unit"])


def _repeated_phrases(text: str) -> list[tuple[int, list[int]]]:
    """For each phrase that stands several times in a row, its length and where its copies end."""
    words = WORD.findall(text.lower())
    if len(words) - len(set(words)) < 2:
        return []
    ends = [match.end() for match in WORD.finditer(text)]
    repeats, start = [], 0
    while start < len(words):
        step = 1
        for length in range(1, min(_LONGEST_PHRASE, (len(words) - start) // 2) + 1):
            end = start + length
            while end < len(words) and words[end] == words[end - length]:
                end += 1
            if end - start >= (3 if length < _SHORTEST_DOUBLED_PHRASE else 2) * length:
                copies = [ends[last] for last in range(start + length - 1, end, length)]
                if end == len(words):  # The last copy may have been cut short.
                    copies[-1] = ends[-1]
                repeats.append((length, copies))
                step = (end - start) // length * length
                break
        start += step
    return repeats
