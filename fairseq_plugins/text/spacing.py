"""Where spaces go between tokens: the rules of every detokeniser."""

from collections.abc import Sequence

from fairseq_plugins.text.languages import conventions_of

_CLOSERS = frozenset([*",.;:!?)]}…™®", "..", "...", "...."])
_OPENERS = frozenset("([{¿¡")
_CURRENCIES = frozenset("$£€¥")
_CLAUSE_ENDS = frozenset([*",.!?…", "..."])
# Languages disagree on which shape opens, so a quotation mark is told by its place.
_QUOTE_FAMILIES = {
    **dict.fromkeys([*'"„“”', "``", "''"], "double"),
    **dict.fromkeys("'‚‘’`", "single"),
    **dict.fromkeys("«»", "angle"),
}
_OPENING_QUOTES = frozenset(["„", "‚", "``"])


class SpacingRules:
    def __init__(self, lang: str) -> None:
        conventions = conventions_of(lang)
        # Moses also splits `don 't`.
        clitics = [*conventions.clitics.split(), "t"] if conventions.clitics else []
        self._closers = _CLOSERS.union(
            (apostrophe + clitic for clitic in clitics for apostrophe in "'’"),
            () if conventions.space_before_percent else "%",
        )
        self._has_possessives = bool(clitics)
        self._reporting_verbs = frozenset(conventions.reporting_verbs.split())
        self._punctuation = self._closers.union(_OPENERS, _CURRENCIES, _QUOTE_FAMILIES)

    def gaps(self, tokens: Sequence[str]) -> list[str]:
        """What stands before each token: a space or nothing."""
        gaps = [" "] * (len(tokens) + 1)
        gaps[0] = ""
        open_quotes: set[str] = set()
        punctuation = self._punctuation
        for index in [i for i, token in enumerate(tokens) if token in punctuation]:
            token = tokens[index]
            if token in self._closers:
                gaps[index] = ""
            elif token in _OPENERS:
                gaps[index + 1] = ""
            elif token in _CURRENCIES:
                if _at(tokens, index + 1)[:1].isdigit():
                    gaps[index + 1] = ""
            elif self._opens(tokens, index, _QUOTE_FAMILIES[token] in open_quotes):
                gaps[index + 1] = ""
                open_quotes.add(_QUOTE_FAMILIES[token])
            else:
                gaps[index] = ""
                open_quotes.discard(_QUOTE_FAMILIES[token])
        return gaps[:-1]

    def join(self, tokens: Sequence[str]) -> str:
        return interleave(self.gaps(tokens), tokens)

    def _opens(self, tokens: Sequence[str], index: int, inside_quotation: bool) -> bool:
        quote, before, after = tokens[index], _at(tokens, index - 1), _at(tokens, index + 1)
        if quote in _OPENING_QUOTES or not before or before in _OPENERS or before == ":":
            return True
        if not after or (after in _CLOSERS and not after.startswith(("..", "…"))):
            return False
        if inside_quotation:
            return False
        # A quotation may have begun on an earlier line.
        if before == ",":
            return _at(tokens, index - 2) in self._reporting_verbs or _ends_ahead(tokens, index)
        if before in _CLAUSE_ENDS:
            return not after[0].islower()
        if self._has_possessives and quote in "'’" and before.endswith("s"):
            return _ends_ahead(tokens, index)
        return True


def interleave(gaps: Sequence[str], tokens: Sequence[str]) -> str:
    parts = [""] * (2 * len(tokens))
    parts[::2], parts[1::2] = gaps, tokens
    return "".join(parts)


def _at(tokens: Sequence[str], index: int) -> str:
    return tokens[index] if 0 <= index < len(tokens) else ""


def _ends_ahead(tokens: Sequence[str], index: int) -> bool:
    """Whether the next quotation mark of this family looks like the end of a quotation."""
    family = _QUOTE_FAMILIES[tokens[index]]
    for later in range(index + 1, len(tokens)):
        if _QUOTE_FAMILIES.get(tokens[later]) == family:
            return (
                tokens[later] not in _OPENING_QUOTES
                and _at(tokens, later + 1)[:1].islower()
                or (_at(tokens, later + 1) in _CLOSERS or later + 1 == len(tokens))
            )
    return False
