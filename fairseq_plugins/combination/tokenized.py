"""A pool as the classic methods read it: tokenised and truecased, to be detokenised afterwards."""

import re
import unicodedata
from collections import Counter

from fairseq_plugins.combination.cleaning import CASER, detokenized, mostly_capitalized, unescape
from fairseq_plugins.combination.method import Tokens
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.combination.quotes import MARKS, PLAIN_QUOTES, restyled
from fairseq_plugins.text.qt21 import IRREGULAR_SPACE
from fairseq_plugins.text.tokenizers import make_tokenizer
from fairseq_plugins.text.truecasers import FirstWordTruecaser

_QUOTE = re.compile(f"[{MARKS}]|``|''")
_INVISIBLE = re.compile("[\ufeff\u200b]")


class TokenizedPool:
    """`sentences[i][s]` has its first word in that word's usual case, and plain quotation marks."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._tokenizer = pool, make_tokenizer(pool.lang, marks=False)
        self._lines = [
            [detokenized(_normalized(line), row, pool.lang) for line in row] for row in pool.lines
        ]
        self._cased = [
            [self._tokenizer.tokenize(_QUOTE.sub('"', line)) for line in row] for row in self._lines
        ]
        self._capitalized = list(map(mostly_capitalized, self._lines))
        truecaser = FirstWordTruecaser.learn(tokens for row in self._cased for tokens in row)
        self.sentences = [[tuple(truecaser.truecase(t)) for t in row] for row in self._cased]

    def write(self, index: int, tokens: Tokens) -> str:
        """A hypothesis for sentence `index` as raw text."""
        if len(set(self._pool.lines[index])) == 1:
            return self._pool.lines[index][0]
        cased = CASER.recase(tokens, self._capitalized[index])
        # What a system wrote whole keeps its spacing, which rules could only guess. Not so with
        # quotation marks: many detokenisers leave them adrift, or take a lone one for an opener.
        if '"' not in cased and cased in self._cased[index]:
            pairs = zip(self._lines[index], self._cased[index], strict=True)
            verbatim = Counter(line for line, own in pairs if own == cased)
            return max(sorted(verbatim), key=verbatim.__getitem__)
        return restyled(self._tokenizer.detokenize(cased), self._pool.quotes or PLAIN_QUOTES)


def _normalized(line: str) -> str:
    line = IRREGULAR_SPACE.sub(" ", _INVISIBLE.sub("", unescape(line)))
    return unicodedata.normalize("NFC", line).strip()
