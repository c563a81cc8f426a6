"""Scripts that put no spaces between words, such as Chinese, Japanese and Thai."""

import regex

# For a character class.
UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\u3001-\u303f\uff01-\uff65"  # their punctuation
)
_RUN = regex.compile(f"[{UNSPACED}]++")


def spaced_out(text: str) -> str:
    """With each character of such a script as a word of its own."""
    return _RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def blanked(text: str) -> str:
    """With spaces in their place, so that an address or a code ends where they begin."""
    return _RUN.sub(lambda run: " " * len(run[0]), text)
