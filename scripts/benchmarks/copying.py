"""How well models copy numbers and names by themselves, as `translate --raw` shows them."""

import argparse
import random
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import sacrebleu

from benchmarks.common import print_table
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.text.documents.building import STAND_INS
from fairseq_plugins.text.documents.segments import forms_of_stand_in
from fairseq_plugins.text.languages import conventions_of
from fairseq_plugins.text.lines import read_parallel

PLANTED = 300  # of each kind

_COUNT = r"\b(?:[Tt]wo|[Tt]hree|[Ff]our|[Ff]ive|[Ss]everal|[Mm]any)(?= )"
_ANY_GAP = r"(?<= )"
_NOUN_PHRASE = r"\b(?:[Aa]n?|[Tt]he) [a-z]+(?=[.,]| (?:is|are|in|on|at|with|and)\b)"


def whole_number(draw: random.Random) -> str:
    return str(draw.randrange(13, 10 ** draw.randint(2, 6)))


def long_number(draw: random.Random) -> str:
    return str(draw.randrange(10**6, 10 ** draw.randint(7, 9)))


def other_number(draw: random.Random) -> str:
    return f"{draw.randrange(1, 24)}{draw.choice('.:-')}{draw.randrange(10, 60)}"


# What each kind replaces, and with what. Training has no number that makes no sense in its place.
KINDS: dict[str, tuple[str, Callable[[random.Random], str]]] = {
    "Counts, 2 to 6 digits": (_COUNT, whole_number),
    "Counts, 7 to 9 digits": (_COUNT, long_number),
    "2 to 6 digits, between any words": (_ANY_GAP, whole_number),
    "Decimals, times and ranges, between any words": (_ANY_GAP, other_number),
    "Stand-in names for a noun phrase": (_NOUN_PHRASE, lambda draw: draw.choice(STAND_INS)),
}


def planted(sources: Sequence[str], kind: str) -> Iterator[tuple[str, str]]:
    """Lines, each with the text that was put into it."""
    draw, (pattern, make) = random.Random(0), KINDS[kind]
    for line in sources:
        if places := list(re.finditer(pattern, line)):
            place, text = draw.choice(places), make(draw)
            gap = "" if place[0] else " "
            yield line[: place.start()] + text + gap + line[place.end() :], text


def is_kept(text: str, translation: str) -> bool:
    """Once and whole. A name may inflect, and a number may take Czech's separators."""
    translation = re.sub(r"(?<=\d) (?=\d{3}\b)", "", translation)
    words = re.findall(r"\w+(?:[.:-]\d+)*", re.sub(r"(?<=\d),(?=\d)", ".", translation))
    return sum(map(words.count, forms_of_stand_in(text, conventions_of("cs")))) == 1


def measure(model: str, sources: Sequence[str], references: Sequence[str]) -> dict[str, str]:
    translate = Translator(model, raw=True).translate
    bleu = sacrebleu.corpus_bleu(list(translate(sources)), [references]).score
    figures = {"BLEU": f"{bleu:.2f}"}
    for kind in KINDS:
        lines, texts = zip(*list(planted(sources, kind))[:PLANTED], strict=True)
        kept = sum(map(is_kept, texts, translate(lines), strict=True))
        figures[f"{kind} ({len(lines)})"] = f"{kept / len(lines):.0%}"
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="from en to cs")
    parser.add_argument("--data", type=Path, required=True, help="folder of valid and test")
    parser.add_argument("--split", default="test", choices=("valid", "test"))
    args = parser.parse_args()
    pairs = read_parallel(*(args.data / f"{args.split}.{lang}" for lang in ("en", "cs")))
    sources, references = zip(*pairs, strict=True)
    columns = [measure(model, sources, references) for model in args.models]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table([args.split, *args.models], rows)


if __name__ == "__main__":
    main()
