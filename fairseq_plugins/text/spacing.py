"""Where spaces go between tokens: the rules of every detokeniser."""

from collections.abc import Sequence

from fairseq_plugins.text.languages import conventions_of

_CLOSERS = frozenset([*",.;:!?)]}…™®", "..", "...", "...."])
_OPENERS = frozenset("([{¿¡")
_NUMBER_PREFIXES = frozenset("$£€¥~")
_SENTENCE_ENDS = frozenset([*".!?…", "..."])
_QUOTE_FAMILIES = {
    **dict.fromkeys([*'"„“”', "``", "''"], "double"),
    **dict.fromkeys("'‚‘’`", "single"),
    **dict.fromkeys("«»", "angle"),
}
_LOW_QUOTES = frozenset("„‚")


class SpacingRules:
    def __init__(self, lang: str) -> None:
        self._conventions = conventions = conventions_of(lang)
        clitics = conventions.clitics.split()
        self._closers = _CLOSERS.union(
            (apostrophe + clitic for clitic in clitics for apostrophe in "'’"),
            () if conventions.space_before_percent else "%",
        )
        self._reporting_verbs = frozenset(conventions.reporting_verbs.split())
        self._punctuation = self._closers.union(_OPENERS, _NUMBER_PREFIXES, _QUOTE_FAMILIES)

    def gaps(self, tokens: Sequence[str]) -> list[str]:
        """What stands before each token: a space or nothing."""
        gaps = [" "] * (len(tokens) + 1)
        gaps[0] = ""
        opener_of_family: dict[str, str] = {}
        punctuation = self._punctuation
        for index in [i for i, token in enumerate(tokens) if token in punctuation]:
            token = tokens[index]
            if token in self._closers:
                gaps[index] = ""
            elif token in _OPENERS:
                gaps[index + 1] = ""
            elif token in _NUMBER_PREFIXES:
                if _at(tokens, index + 1)[:1].isdigit():
                    gaps[index + 1] = ""
            elif self._opens(tokens, index, opener_of_family.pop(_QUOTE_FAMILIES[token], None)):
                gaps[index + 1] = ""
                opener_of_family[_QUOTE_FAMILIES[token]] = token
            else:
                gaps[index] = ""
        return gaps[:-1]

    def join(self, tokens: Sequence[str]) -> str:
        return interleave(self.gaps(tokens), tokens)

    def _opens(self, tokens: Sequence[str], index: int, opener: str | None) -> bool:
        """Whether a quotation mark opens; `opener` began the quotation that it stands in."""
        quote, before, after = tokens[index], _at(tokens, index - 1), _at(tokens, index + 1)
        if quote in _LOW_QUOTES or not before or before in _OPENERS or before == ":":
            return True
        if _follows_a_word(after) or opener in _LOW_QUOTES:
            return False
        if quote in self._conventions.opening_quotes:
            return True
        if opener or quote in self._conventions.closing_quotes:
            return False
        # No quotation is open on this line, but one may have begun on an earlier line.
        if before == ",":
            return _at(tokens, index - 2) in self._reporting_verbs or _ends_ahead(tokens, index)
        if before in _SENTENCE_ENDS:
            return not after[0].islower()
        may_be_possessive = self._conventions.clitics and quote in "'’" and before.endswith("s")
        return not may_be_possessive or _ends_ahead(tokens, index)


def interleave(gaps: Sequence[str], tokens: Sequence[str]) -> str:
    parts = [""] * (2 * len(tokens))
    parts[::2], parts[1::2] = gaps, tokens
    return "".join(parts)


def _at(tokens: Sequence[str], index: int) -> str:
    return tokens[index] if 0 <= index < len(tokens) else ""


def _follows_a_word(token: str) -> bool:
    """True of the line's end and of punctuation with which no quotation starts."""
    return not token or (token in _CLOSERS and not token.startswith(("..", "…")))


def _ends_ahead(tokens: Sequence[str], index: int) -> bool:
    """Whether the next quotation mark of this family looks like the end of a quotation."""
    family = _QUOTE_FAMILIES[tokens[index]]
    for later in range(index + 1, len(tokens)):
        if _QUOTE_FAMILIES.get(tokens[later]) == family:
            after = _at(tokens, later + 1)
            return _follows_a_word(after) or not after[0].isupper()
    return False
