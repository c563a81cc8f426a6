"""Which words of a target term inflect."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import regex

from fairseq_plugins.morphology.glossary.paradigms import WordListParadigms

SHORTEST_INFLECTED = 3


class TermWord(NamedTuple):
    text: str
    inflects: bool = False
    agrees: bool = False  # in case, number and gender with the term's other words that do
    is_head: bool = False  # It takes the form that the sentence needs.


def analyse_term(
    tokens: Sequence[str], paradigms: WordListParadigms, is_verb: bool | None
) -> list[TermWord]:
    """A verb inflects alone, and a noun with its adjectives. The other words stay as they are."""
    grammar = paradigms.grammar
    upos = {
        at: paradigms.paradigm(token, is_verb).upos
        for at, token in enumerate(takewhile(lambda own: own not in grammar.prepositions, tokens))
        if len(token) >= SHORTEST_INFLECTED and token[-1].islower()
    }
    # A word that is no base form, such as a genitive plural, has no class.
    upos = {at: own for at, own in upos.items() if own} or upos
    names = [at for at in upos if tokens[at][0].isupper() and upos[at] != "ADJ"]
    if not upos or not all(upos.values()) or names[1:]:
        # Only the model can tell what inflects, as in `New York` and `Jan Novák`.
        return [TermWord(own, at in upos, is_head=[*upos] == [at]) for at, own in enumerate(tokens)]
    first, last = min(upos), max(upos)
    if upos[first] == "VERB":
        return [TermWord(own, at == first, is_head=at == first) for at, own in enumerate(tokens)]
    head = last if grammar.head_comes_last else next((at for at in upos if upos[at] != "ADJ"), last)

    def agrees(at: int) -> bool:
        if at >= head:  # A later adjective belongs to the head only if no noun follows it.
            return at == head or (at == last == head + 1 and upos[at] == "ADJ")
        is_attribute = regex.match(grammar.agreeing_attribute, tokens[at])
        return at in upos and (upos[at] == "ADJ" or bool(is_attribute))

    return [TermWord(own, agrees(at), agrees(at), at == head) for at, own in enumerate(tokens)]
