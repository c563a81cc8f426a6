"""The parts of a line that are copied and not translated."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum

import regex

from fairseq_plugins.text.documents.numbers import NUMBER


class Kind(Enum):
    """The values stand for a span's characters in a masked line."""

    WORD = "\x01"  # Takes a word's place: an address, a placeholder, code, a foreign name.
    MARK = "\x02"  # Stands between words: an emoji, an entity, a sign.
    OPENING = "\x03"  # A tag, Markdown's emphasis, a bracket or a quotation mark.
    CLOSING = "\x04"
    BREAK = "\x05"  # No sentence runs across it: a block's tag, a tab, a table's bar.
    NUMBER = ""  # Not masked.


@dataclass(eq=False)
class Span:
    start: int
    end: int
    kind: Kind
    partner: Span | None = None  # The other one of an opening and a closing span.


_ENDINGS = (
    "com org net edu gov io info eu uk cz sk lv fi de fr ru ai app dev "
    "txt md pdf docx? xlsx? pptx? csv tsv json xml ya?ml toml ini cfg conf log html? css js py sh "
    "cpp java php exe zip gz tar png jpe?g gif svg mp3 mp4 srt"
).replace(" ", "|")
_BLOCK_TAG = regex.compile(
    "article|blockquote|body|button|caption|d[dlt]|div|figcaption|footer|h[1-6r]|head|header|html|"
    "item|li|nav|[ou]l|option|p|section|seg|source|string|table|target|tbody|t[dhr]|thead|title"
)
_INLINE_TAG = regex.compile("[abisu]|big|br|em|font|img|mark|small|span|strong|su[bp]|wbr")
_PAIRS = ("()", "[]", "{}", "«»", "“”", "„“")
_MAX_NESTING = 50

# Repeats are bounded, possessive or anchored at a word's start, so that time is linear.
_SPAN = regex.compile(
    rf"""
    (?: (?<!\S) (?: \p{{L}}\p{{Ll}}++ [,.!?]? (?:[ ]|$) | \p{{L}} [ ] (?=\p{{L}}) )++ | [ ]++ )
      (*SKIP)(*FAIL)                                                  # plain words, for speed
    | (?P<word>
        (?P<ticks>`++) [^`]{{1,2000}}+ (?P=ticks)
      | (?i: <(?P<verbatim>code|kbd|pre|samp|script|style|tt|var)\b [^<>]{{0,500}}+ >
             .{{0,2000}}? </(?P=verbatim)> )
      | < (?: [a-z]{{2,15}}:// | [\w.+-]{{1,64}}@ ) [^\s<>]{{1,2000}}+ >
      | (?<![\w.+-]) (?:
            [\w.+-]++ @ [\w-]++ (?:\.[\w-]++)++                       # e-mail
          | (?: (?i: [a-z][a-z\d+]{{1,15}}:// | www\. | mailto: )     # address
              | (?:[\w-]++[./]){{1,20}} (?<=\.) (?i:{_ENDINGS}) (?![\w-]) (?=[/?\#]\w)
              | (?<![/<]) (?: ~ | \.\.? )? / (?=[\p{{L}}.][\w.-])     # path
              | [A-Z]:\\
            ) (?: [^\s\x06<>"“”„«»`()\[\]|] | \([^\s()]*+\) | \[\w*+\] )* (?<![.,;:!?'’*…\\])
          | (?:[\w-]++[./]){{1,20}} (?<=\.) (?:{_ENDINGS}|{_ENDINGS.upper()}) (?![\w-]) /?   # file
          | --[a-z][\w-]*+ (?:=\S*\w)?                                # option
          | [\p{{L}}_][\w.]*+ (?:                                    # call
                \( (?!(?:e?s|ren)\)) (?=[\w"\')*&-])
                (?: "[^"]{{0,200}}+" | [^\s()] | (?<=[,=])[ ] ){{0,200}}+ \)
              | \[\p{{L}}?\] )
        )
      | (?<![\w@&]) (?: @\w++ (?:[.@/-]\w++)*+ | \#\d*+\p{{L}}\w*+ | [ru]/\w{{3,}}+ )
      | [$%\#]? (?P<braces> \{{ (?![\\\#]) (?: [^{{}}]{{1,200}}+ | \{{ [^{{}}]{{0,200}}+
                    (?: \{{[^{{}}]{{0,80}}+\}} [^{{}}]{{0,200}}+ ){{0,5}}+ \}} ){{0,20}}+ \}} )
      | \[\[ [^\[\]]{{1,200}}+ \]\]
      | (?<!\d) % (?: \w{{2,40}}% | (?:\(\w++\)|\d++\$)? [-+\#]? \d*+ (?:\.\d++)? (?:hh?|ll?|z)?
                      [sdifuxXeEgGcpor@] | \d++ )
      | (?<!\w) \$ [A-Za-z_]\w*+
      | (?<![\w'’.,-]) (?:\p{{L}}|\d++(?:\.\d++)?)                     # formula
        (?: (?: [ ](?:[<>!=]=|[=+*×÷|<>≤≥≠^])[ ] | [=+×÷≤≥≠^] )
            (?:\p{{L}}|\d++(?:\.\d++)?) (?![\w'’-]) )++
      | (?<![\p{{L}}\d]) (?:
            [\p{{L}}\d]++ (?:_++[\p{{L}}\d]++)++                      # snake_case
          | [a-z]{{2,}}+ [A-Z][a-z] \w*+                              # camelCase
          | [A-Z] (?:\+\+|\#)
          | \d*+ (?: \p{{Lu}}++- | \p{{L}}++ ) \d [\p{{L}}\d]*+       # A380, COVID-19
            (?: [-.:] \p{{L}}*+ \d [\p{{L}}\d]*+ | - [a-f]{{4}} (?=-) )*+
        )
    )
    | (?P<tag> < (?P<slash>/?) (?P<name>[\p{{L}}][\w:.-]*+|\d++(?=/?>))
               (?: \s (?: "[^"]{{0,2000}}+" | '[^']{{0,2000}}+' | [^<>] ){{0,2000}}+ )? /?>
             | \[ (?P<slash>/?) (?P<name>[bius]|code|color|img|quote|size|url)
               (?:=[^\[\]]{{1,500}}+)? \] )
    | (?P<section> <!\[CDATA\[ | \]\]> )
    | (?P<mark>
        <!-- .{{0,2000}}? --> | <[?!] [^<>]{{1,500}}+ > | \{{[\\\#] [^{{}}]{{1,200}}+ \}}
      | \[[\^!] \w++ \] | \[ \d++ \] (?![(\[]) | \x06\x06 | \\[h"'] | &\#?\w{{1,10}}+;
      | (?<!\S) & (?=\p{{L}}) | (?<=\p{{L}}) \( (?:e?s|ren) \)
      | (?<!\S) (?: [:;]-?[()DPp] | <3 | :[a-z_]{{2,40}}+: ) (?!\w)
      | (?= [\p{{Extended_Pictographic}}\p{{Regional_Indicator}}] | [\d\#*]\ufe0f?\u20e3 ) \X
    )
    | (?P<number> {NUMBER.pattern} )
    | (?P<paired>
        \] (?: \( (?: [^()] | \([^()]*+\) ){{0,2000}}+ \) | \[ [^\[\]]{{0,200}}+ \] )   # link's end
      | !?\[ | [\]()«»“”„"{{}}] | \*++ | _++ | ~~
    )
    | (?P<bar> \|++ | \t )
    | (?P<mark> [\p{{S}}\p{{Cc}}\#\\•] )
    """,
    regex.VERBOSE,
)
# Outside a Windows path, `\n` is searched as two \x06, so that its letter joins no word.
_ESCAPE = regex.compile(r"\b[A-Z]:\\\S*+(*SKIP)(*FAIL)|\\[nNrt]")
_NEW_CELL = regex.compile(r"\s*+\p{Lu}")


def find_spans(line: str, unseen: regex.Pattern | None = None) -> list[Span]:
    """In order. `unseen` matches words and signs that are to be copied as well."""
    spans: list[Span] = []
    names: dict[Span, str] = {}
    is_table = line.lstrip().startswith("|") or line.rstrip().endswith("|")
    for match in _SPAN.finditer(_ESCAPE.sub("\x06\x06", line)):
        span = Span(match.start(), match.end(), Kind.MARK)
        if match["word"] or match["number"]:
            span.kind = Kind.WORD if match["word"] else Kind.NUMBER
        elif match["section"]:
            span.kind = Kind.BREAK
        elif match["bar"]:
            if is_table or match[0] == "\t" or _NEW_CELL.match(line, span.end):
                span.kind = Kind.BREAK
        elif match["tag"]:
            name = match["name"].lower()
            if _BLOCK_TAG.fullmatch(name):
                span.kind = Kind.BREAK
            elif not match[0].endswith("/>"):
                span.kind, names[span] = Kind.CLOSING if match["slash"] else Kind.OPENING, name
        elif match["paired"]:
            span.kind, names[span] = _side(line, span)
        spans.append(span)
    _pair(names)
    for span, name in names.items():
        # `<name>` by itself is a placeholder.
        is_bare = line[span.start : span.end].lower() == f"<{name}>"
        if is_bare and not span.partner and not _INLINE_TAG.fullmatch(name):
            span.kind = Kind.WORD
    if unseen:
        spans += _unseen(masked(line, spans, numbers=True), unseen)
        spans.sort(key=lambda span: span.start)
    return spans


def masked(line: str, spans: Iterable[Span], numbers: bool = False) -> str:
    """The line at its own length, with each span's characters replaced by its kind's."""
    parts: list[str] = []
    position = 0
    for span in spans:
        if mask := span.kind.value or numbers * Kind.WORD.value:
            parts += line[position : span.start], mask * (span.end - span.start)
            position = span.end
    return "".join([*parts, line[position:]])


def _side(line: str, span: Span) -> tuple[Kind, str]:
    """Whether a bracket, quotation mark or emphasis opens or closes, and the name of its pair."""
    text = line[span.start : span.end]
    before, after = line[span.start - 1 : span.start] or " ", line[span.end : span.end + 1] or " "
    if text[0] in '"“”„*_~':
        name = text if text[0] in "*_~" else '"'
        if before.isspace() and after.isspace():
            return Kind.MARK, name
        opens = before.isspace() or (after.isalnum() and not before.isalnum()) or before in "([>"
        return Kind.OPENING if opens and not after.isspace() else Kind.CLOSING, name
    sign = text.removeprefix("!")[0]
    name = next(pair for pair in _PAIRS if sign in pair)
    return Kind.OPENING if sign == name[0] else Kind.CLOSING, name


def _pair(names: dict[Span, str]) -> None:
    """Pairs never cross: what is still open inside a pair that closes stays single."""
    stack: list[Span] = []
    for span, name in names.items():
        if span.kind is Kind.OPENING:
            stack.append(span)
            del stack[:-_MAX_NESTING]
        elif span.kind is Kind.CLOSING:
            for depth in reversed(range(len(stack))):
                if names[stack[depth]] == name:
                    span.partner, stack[depth].partner = stack[depth], span
                    del stack[depth:]
                    break


def _unseen(masked_line: str, unseen: regex.Pattern) -> Iterator[Span]:
    for match in unseen.finditer(masked_line):
        yield Span(match.start(), match.end(), Kind.WORD if match["word"] else Kind.MARK)


def unseen_pattern(seen: Iterable[str]) -> regex.Pattern:
    """Matches the words that have a letter outside `seen`, and the other signs outside it."""
    known = "".join(regex.escape(character, special_only=False) for character in sorted(seen))
    letter, strange = r"[\p{L}\p{M}]", rf"[[\p{{L}}\p{{M}}]--[{known}]]"
    return regex.compile(
        rf"(?P<word>(?<!{letter})(?={letter}*?{strange}){letter}++)"
        rf"|[^{known}\s\x01-\x05\p{{L}}\p{{M}}\u00ad\u200b\u2060\ufeff'’‘]",
        regex.VERSION1,
    )
