"""Moses's punctuation normalisation, tokens and escapes."""

import re
import unicodedata
from collections.abc import Sequence

from sacremoses import MosesDetokenizer, MosesPunctNormalizer
from sacremoses import MosesTokenizer as SacremosesTokenizer

from fairseq_plugins.text.languages import base_language
from fairseq_plugins.text.spacing import SpacingRules

# Stands in for the colon of `EU:n`: a letter, so sacremoses does not split there, and one that
# NFC replaces, so the text cannot hold it.
_COLON_STAND_IN = "\N{ANGSTROM SIGN}"
_COLON_BEFORE_ENDING = re.compile(r"(?<=\w):(?=[a-zåäö])")
# `don 't`, and the `a @-@ b` of imported models that were trained with hyphens split off.
_SPLIT_INSIDE_WORD = re.compile(r" (?:@(-)@ |(?='\w))")


class MosesTokenizer:
    def __init__(self, lang: str) -> None:
        lang = base_language(lang)
        self._has_colon_endings = lang in ("fi", "sv")
        self._normalizer = MosesPunctNormalizer(lang)
        self._tokenizer = SacremosesTokenizer(lang)
        self._unescape = MosesDetokenizer(lang).unescape_xml
        # The detokeniser of sacremoses writes `roku2035` in Czech.
        self._spacing = SpacingRules(lang)

    def tokenize(self, line: str) -> list[str]:
        line = self._normalizer.normalize(unicodedata.normalize("NFC", line))
        if self._has_colon_endings:
            line = _COLON_BEFORE_ENDING.sub(_COLON_STAND_IN, line)
        return self._tokenizer.tokenize(line, return_str=True).replace(_COLON_STAND_IN, ":").split()

    def detokenize(self, tokens: Sequence[str]) -> str:
        text = _SPLIT_INSIDE_WORD.sub(r"\1", self._unescape(" ".join(tokens)))
        return self._spacing.join(text.split())
