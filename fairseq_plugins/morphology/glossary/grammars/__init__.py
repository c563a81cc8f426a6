"""What a glossary knows of a target language's grammar. `tables` explains the notation."""

from fairseq_plugins.morphology.glossary.grammars import czech, finnish, latvian
from fairseq_plugins.morphology.glossary.grammars.tables import Grammar
from fairseq_plugins.text.languages import base_language

GRAMMARS = {"cs": czech.GRAMMAR, "lv": latvian.GRAMMAR, "fi": finnish.GRAMMAR}


def grammar_of(lang: str) -> Grammar:
    return GRAMMARS.get(base_language(lang), Grammar())
