"""The parts of a line that are text, and not list marks, keys or the syntax of a file."""

import regex

from fairseq_plugins.text.languages import Conventions

_NO_TEXT = regex.compile(
    r"""\s*+ (?:
        (?:```|~~~) [\w+-]*+ \s*+                                       # Markdown's fence
      | \[ [^\[\]]++ \]: \s++ \S*? (?:[/\#]|\.\w) \S*+ (?:\s++["'(].*)? \s*+  # its link definition
      | WEBVTT .* | [\d:.,]++ [ ]-->[ ] .*                              # subtitles
      | \#[:,.|~] (?:\s.*)? | msgctxt\s.*                               # gettext
      | " (?: [A-Z]\w*+ (?:-[A-Z]\w*+)++ | Language ) : .* \\n" \s*+    # its header
      | (?:-\s++)? [a-z_][\w.-]*+ \s*+ [:=] \s*+ (?:true|false|null) \s*+ [,;]? \s*+
    )""",
    regex.VERBOSE,
)
_HEAD = regex.compile(
    r"""\s*+
    (?: (?: [-*+•–—] | \#{1,6} | \[[ xX]\] | \(? (?:\d{1,3}|[a-zA-Z]|[ivx]{2,4}) \)
          | (?: [a-z] | (?P<ordinal>\d{1,3}(?:\.\d{1,3})*) ) \.
          | \d\d? (?:\.\d\d?)++ (?=\s\p{Lu})                            # a section's number
          | NOTE (?=\s\p{Lu}?\s?\p{Ll})                                 # WebVTT's comment
        ) \s++
      | >\s*+ | \d\d?\. (?=\p{Lu}\p{Ll}*+\s)
    )*+
    (?: [a-zA-Z]\w*+ (?:[.-]\w++)*+ =                                   # a key
      | [a-z][a-z\d]*+ (?:[._][\w-]++)++ \s*+ = \s
      | [a-z_][\w.-]*+ : (?!\S)
    )?""",
    regex.VERBOSE,
)
# A line of JSON, or of a format like it, is strings with only these between them.
_DATA = regex.compile(
    r"""(?: (?P<string> "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.|(?<=\w)'(?=\w))*+' )
            (?P<is_key> \s*+ (?:=>?|:) )?
          | (?: [a-z_$][\w.$-]*+ \s*+ : | [\w.$-]++ \s*+ =>? | msg(?:id|str)\S*+ )
          | [\s{}\[\](),;+-] | [\d.]++ | true | false | null
        )*+""",
    regex.VERBOSE,
)
_BARE_QUOTATION = regex.compile(r"""\s*+-?\s*+"[^"]*+"[.\s]*+""")


def text_parts(line: str, conventions: Conventions) -> list[tuple[int, int]]:
    """Where each starts and ends. Most lines have one, after their list marks."""
    if _NO_TEXT.fullmatch(line):
        return []
    data = _DATA.fullmatch(line)
    if data and data["string"] and not _BARE_QUOTATION.fullmatch(line):
        keys = set(data.starts("is_key"))
        return [(start + 1, end - 1) for start, end in data.spans("string") if end not in keys]
    head = _HEAD.match(line)
    is_a_date = head["ordinal"] and line[head.end() : head.end() + 1].islower()
    return [(0 if is_a_date and conventions.ordinals_have_stops else head.end(), len(line))]
