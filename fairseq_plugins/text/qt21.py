"""The default tokeniser: one regular expression, and marks where spacing is unusual."""

import unicodedata
from collections.abc import Sequence

import regex

from fairseq_plugins.text.languages import Conventions, conventions_of
from fairseq_plugins.text.spacing import SpacingRules, interleave

_NO_BREAK_SPACE = "\u00a0"
_MARK_OF_GAP = {"": "￭", " ": "␣", _NO_BREAK_SPACE: "⍽"}
_GAP_OF_MARK = {mark: gap for gap, mark in _MARK_OF_GAP.items()}
_MARKS = "".join(_GAP_OF_MARK)
# A mark in the text is always a token of its own, so it needs no escape inside other tokens.
_ESCAPED = {mark: f"\\{mark}" for mark in _MARKS}
_UNESCAPED = {escaped: mark for mark, escaped in _ESCAPED.items()}
_ANY_MARK = regex.compile(f"[{_MARKS}]")
_WHITE_SPACE = regex.compile(r"[\s\x1c-\x1f]{2,}|[^\S \xa0]|[\x1c-\x1f]")


def _token_pattern(conventions: Conventions) -> str:
    """Repeats are possessive, bounded or sure to succeed, so matching takes linear time."""
    abbreviations = "|".join(
        f"{word}|{word[0].upper()}{word[1:]}" for word in conventions.abbreviations.split()
    )
    clitic = (
        rf"['’](?:{'|'.join(conventions.clitics.split())})\b" if conventions.clitics else "(?!)"
    )
    word = rf"""
        \w++ (?:
            (?: [-‐‑./\\&@+\xad]                # compounds, codes, dates, paths, e-mail addresses
              | (?!{clitic}) ['’]
              | (?<=\d) [,:–] (?=\d)            # 1,5   12:30   1914–1918
              | : (?=\p{{Ll}})                  # EU:n
            ) \w++
        )*+"""
    tag_text = rf"[^<>{_MARKS}]"
    return rf"""
        \p{{L}}++ (?=[ ]|,)                     # most tokens; tried first for speed
      | (?: (?:https?|ftps?|file):// | www\. )
        [^\s<>"„“”«»{_MARKS}]* [\w/=\#]
      | </?\p{{L}}[\w:.-]*+ (?:[ ][\w:-]++=(?:"{tag_text}{{0,500}}?"|'{tag_text}{{0,500}}?'|\w++))*+
        [ ]?/?>
      | &\#?\w{{1,10}};
      | (?: \+\d{{1,3}} (?:[ \xa0]?\(\d{{1,4}}\))? | \(\d{{3}}\) )       # telephone numbers
        (?:[ \xa0-]\d{{1,4}}){{1,5}} (?:[ \xa0-]\d{{3,8}}|[ \xa0-]\d\d) (?!\w)
      | [-+−]? (?<![\w][-+−]) \d{{1,3}} (?:[ \xa0]\d{{3}}){{1,5}} (?:[,.]\d++)? (?![\w-])
      | (?: {abbreviations}
          | \p{{L}}{{1,2}} (?:\.\p{{L}}{{1,2}}(?=\.)){{1,5}} (?<=\.\p{{L}}|\p{{Lu}}\.\p{{L}}+)   # s.r.o.
          | \p{{Lu}} (?=\.\s)                   # an initial
        ) \. (?![\w.])
      | (?<=\w) {clitic}
      | (?: \p{{Lu}}:\\                         # C:\dir
          | (?<![^\s(]) (?: [-+−.\#@] | [~.]{{0,2}}/ )        # -5   .5   @name   ../dir
        )?
        {word}
        (?: \. (?=\s[\p{{Ll}}\d]|[,;])          # no sentence ends here: an ordinal or abbreviation
          | - (?=[\s,])                         # auto- ja
          | (?<=\b\p{{Lu}}) (?:\+\+|\#)         # C++
          | %:\p{{Ll}}++
        )?
      | %:\p{{Ll}}++ | °[CF]\b | \.{{2,}} | -{{2,}} | `` | ''
      | [{_MARKS}] | (?=\S) (?: \p{{RI}}{{2}} | . ) [\p{{M}}\p{{Emoji_Modifier}}]*+
    """


class Qt21Tokenizer:
    """Keeps whole what must not be translated: addresses, tags, paths, numbers and codes.

    With `marks`, a mark stands wherever the spacing rules would not restore the text.
    """

    def __init__(self, lang: str, marks: bool = True) -> None:
        self._marks = marks
        self._spacing = SpacingRules(lang)
        self._pattern = regex.compile(_token_pattern(conventions_of(lang)), regex.VERBOSE)

    def tokenize(self, line: str) -> list[str]:
        line = unicodedata.normalize("NFC", line.strip())
        if "  " in line or not line.isprintable():
            line = _WHITE_SPACE.sub(" ", line)
        tokens = self._pattern.findall(line)
        expected_gaps = self._spacing.gaps(tokens) if self._marks else None
        usual_spacing = expected_gaps is None or interleave(expected_gaps, tokens) == line
        written = _write(tokens, keep_no_break_spaces=self._marks)
        if expected_gaps is None or usual_spacing:
            return written
        marked, position = [], 0
        for token, written_token, expected in zip(tokens, written, expected_gaps, strict=True):
            gap = line[position] if line[position].isspace() else ""
            if gap != expected:
                marked.append(_MARK_OF_GAP[gap])
            marked.append(written_token)
            position += len(gap) + len(token)
        return marked

    def detokenize(self, tokens: Sequence[str]) -> str:
        if not _ANY_MARK.search("".join(tokens)):
            return self._spacing.join(tokens)
        plain: list[str] = []
        marked_gaps = {}
        for token in tokens:
            if token in _GAP_OF_MARK:
                marked_gaps[len(plain)] = _GAP_OF_MARK[token]
            else:
                plain.append(
                    _UNESCAPED.get(token) or _ANY_MARK.sub(lambda m: _GAP_OF_MARK[m[0]], token)
                )
        gaps = [marked_gaps.get(i, gap) for i, gap in enumerate(self._spacing.gaps(plain))]
        return interleave(gaps, plain).strip()


def _write(tokens: list[str], keep_no_break_spaces: bool) -> list[str]:
    """Escape marks in the text, and write the spaces inside a token as marks."""
    text = "".join(tokens)
    if " " not in text and _NO_BREAK_SPACE not in text and not _ANY_MARK.search(text):
        return tokens
    space = _MARK_OF_GAP[" "]
    no_break_space = _MARK_OF_GAP[_NO_BREAK_SPACE] if keep_no_break_spaces else space
    return [
        _ESCAPED.get(token) or token.replace(" ", space).replace(_NO_BREAK_SPACE, no_break_space)
        for token in tokens
    ]
