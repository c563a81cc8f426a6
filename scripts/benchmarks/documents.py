"""What translation keeps of text as people write it: paragraphs, capitals, spans and numbers."""

import argparse
import json
import logging
import random
import re
import string
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from subprocess import PIPE
from typing import Any, NamedTuple

import sacrebleu

from benchmarks.common import best_seconds, print_table
from benchmarks.glossary import FREQUENT
from fairseq_plugins.corpus.workers import blocks_of
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.smt.system import PhraseBasedSystem, is_phrase_based
from fairseq_plugins.text.lines import read_lines, read_parallel

PLANTED = 500
_ADDRESSES = ("https://example.org/red-car?id={}", "anna.{}@example.com")
_NUMBER_FORMS = ("{}.{}", "{}:{}", "{},{}0", "{}-{}")
SPANS: dict[str, Callable[[random.Random], str]] = {
    "address": lambda r: r.choice(_ADDRESSES).format(r.randrange(99)),
    "placeholder": lambda r: r.choice(["{count}", "{0}", "%s", "%(man)s", "{{user}}", "$NAME"]),
    "handle": lambda r: r.choice(["@anna", "@dog_lover7", "#summer"]),
    "emoji": lambda r: r.choice(["👍", "😀", "🇨🇿", "👨‍👩‍👧"]),
    "code": lambda r: r.choice(["`x = a[i]`", "get_value()", "a | b", "/usr/bin/env"]),
    "unseen": lambda r: r.choice(["Москва", "東京", "Αθήνα", "5 €"]),
    "whole number": lambda r: str(r.randrange(13, 10 ** r.randint(2, 6))),
    "other number": lambda r: r.choice(_NUMBER_FORMS).format(
        r.randrange(1, 24), r.randrange(10, 60)
    ),
    "tags": lambda r: r.choice(["<b> </b>", '<a href="dog.html"> </a>', "** **", "[ ](#top)"]),
}
# These are not the product's own patterns, and find only what is beyond doubt.
_OBVIOUS_SPANS = re.compile(
    r"https?://[^\s<>\"]*[\w/]|(?<!\w)[@#][A-Za-z]\w*|</?\w+[^<>]*>|[\U0001f300-\U0001faff]"
)
_STOP = re.compile(r"[.!?…]+[^\w\s]*(?:\s|$)")
_NUMBERS = re.compile(r"\d+(?:[.,:]\d+)*")
_EARLIER_RELEASE = """
import json, logging, sys
logging.basicConfig(level=logging.WARNING)
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.smt.system import PhraseBasedSystem, is_phrase_based
system = (PhraseBasedSystem if is_phrase_based(sys.argv[1]) else Translator)(sys.argv[1])
assert not hasattr(system, "reader"), "this is no checkout of 0.3.0"
for lines in map(json.loads, sys.stdin):
    print(json.dumps(list(system.translate(lines))), flush=True)
"""


class Planted(NamedTuple):
    kind: str
    line: str
    spans: list[str]  # in the order that they must keep


def load(model: str, **options: Any) -> Any:
    return (PhraseBasedSystem if is_phrase_based(model) else Translator)(model, **options)


def bleu(texts: Sequence[str], references: Sequence[str], lowercase: bool = False) -> float:
    return sacrebleu.corpus_bleu(texts, [references], lowercase=lowercase).score


def layouts(args: argparse.Namespace, sources: list[str], references: list[str]) -> None:
    def in_threes(lines: Sequence[str]) -> list[str]:
        return list(map(" ".join, blocks_of(lines, 3)))

    rows = []
    for name, raw in (("--raw", True), ("default", False)):
        system = load(args.model, raw=raw)
        plain = list(system.translate(sources))
        scores = [bleu(plain, references), bleu(plain, references, True)]
        for change in (str.upper, string.capwords):
            scores.append(bleu(list(system.translate(map(change, sources))), references, True))
        for texts in (in_threes(plain), list(system.translate(in_threes(sources)))):
            scores.append(bleu(texts, in_threes(references), True))
        rows.append([name, *(f"{score:.2f}" for score in scores)])
    header = ["Plain, cased", "Plain", "Capitals", "Title Case", "Plain, joined", "Three to a line"]
    print_table(["BLEU, lower-cased", *header], rows)


def planted(sources: Sequence[str]) -> Iterator[Planted]:
    """Each goes between two words that are drawn at random, whether it makes sense there or not."""
    draw = random.Random(0)
    for number, line in enumerate(sources):
        kind = list(SPANS)[number % len(SPANS)]
        span, words = SPANS[kind](draw), line.removesuffix(".").split()
        start = draw.randrange(len(words) + (kind != "tags"))
        spans = span.rsplit(" ", 1) if kind == "tags" else [span]
        if kind == "tags":
            end = min(start + draw.randrange(3), len(words) - 1)
            words[start] = spans[0] + words[start]
            words[end] += spans[1]
        else:
            words.insert(start, span)
        yield Planted(kind, " ".join(words) + "." * line.endswith("."), spans)


def without(text: str, spans: Sequence[str]) -> str | None:
    """The rest of the text; None unless it has each span once, and in order."""
    if spans[0][0].isdigit() and spans[0] not in text:  # It may have Czech's separators.
        czech = f"{int(spans[0]):,}" if spans[0].isdigit() else spans[0]
        spans = [czech.translate(str.maketrans(".,", ", "))]
    pattern = "(.*?)".join(["", *map(re.escape, spans), "$"])
    match = re.match(pattern, text)
    if not match or any(text.count(span) != spans.count(span) for span in spans[-1:]):
        return None
    return re.sub(r" +(?=[ .,])", "", "".join(match.groups())).strip()


def spans(args: argparse.Namespace, sources: list[str], references: list[str]) -> None:
    cases, references = list(planted(sources[:PLANTED])), references[:PLANTED]
    rows = []
    for name, raw in (("--raw", True), ("default", False)):
        system = load(args.model, raw=raw)
        plain = list(system.translate(sources[:PLANTED]))
        texts = list(system.translate(case.line for case in cases))
        rests = [without(text, case.spans) for text, case in zip(texts, cases, strict=True)]
        for kind in ("all", *SPANS) if args.by_kind and not raw else ("all",):
            own = [i for i, case in enumerate(cases) if kind in ("all", case.kind)]
            kept = sum(rests[i] is not None for i in own)
            outputs = ([plain[i] for i in own], [rests[i] or texts[i] for i in own])
            scores = (bleu(output, [references[i] for i in own]) for output in outputs)
            rows.append([f"{name}, {kind}", f"{kept} of {len(own)}", *(f"{s:.2f}" for s in scores)])
    print_table(["Planted", "Survive", "BLEU without them", "BLEU of the rest"], rows)


def losses(line: str, text: str) -> Iterator[tuple[str, str]]:
    """What the line has and its translation lacks. A number up to 12 may have become a word."""
    for span in Counter(_OBVIOUS_SPANS.findall(line)) - Counter(_OBVIOUS_SPANS.findall(text)):
        yield "span", span
    own, other = (Counter(re.sub(r"\D", "", n) for n in _NUMBERS.findall(t)) for t in (line, text))
    for number in own - other:
        yield "small number" if int(number) <= 12 else "number", number


def real(args: argparse.Namespace, *_: list[str]) -> None:
    lines, rows = list(read_lines(args.text)), []
    reader = load(args.model).reader
    documents = list(map(reader.read, lines))
    for name, raw in (("--raw", True), ("default", False)):
        texts = list(load(args.model, raw=raw).translate(lines))
        lost: Counter[str] = Counter()
        for line, text, document in zip(lines, texts, documents, strict=True):
            found = dict(losses(line, text))
            lost.update(list(found))
            # Each sentence that ends in a stop must leave one in the translation.
            ends = sum(bool(_STOP.match(line, own.end - 1)) for own in document.segments)
            if len(_STOP.findall(text)) < ends:
                found["sentence"] = ""
                lost["sentence"] += 1
            if found and args.verbose and not raw:
                print(found, line, text, sep="\n    ")
        rows.append(
            [name, *(lost[kind] for kind in ("sentence", "span", "number", "small number"))]
        )
    header = ["A sentence's end", "A span", "A number", "The digits of 0 to 12"]
    print_table([f"Of {len(lines)} lines, those that lose", *header], rows)


@contextmanager
def earlier_release(checkout: Path, model: str) -> Iterator[Callable[[list[str]], object]]:
    """A function that has the model translate under that checkout's code, in another process."""
    command = [sys.executable, "-c", _EARLIER_RELEASE, Path(model).resolve()]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, cwd=checkout, text=True) as process:

        def translate(lines: list[str]) -> object:
            print(json.dumps(lines), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield translate


def speed(args: argparse.Namespace, sources: list[str], _: list[str]) -> None:
    """Each kind of text is timed right after the same lines without spans or terms, under 0.3.0."""
    draw, terms = random.Random(0), {word: own[0] for word, own in FREQUENT.items()}
    numbers = [re.sub(" ", f" {draw.randrange(100, 10**5)} ", own, count=1) for own in sources]
    plain, with_glossary = load(args.model), load(args.model, glossary=terms)
    with_terms = [line for line in sources if list(with_glossary.reader.find_terms(line))]
    kinds = {
        "Plain": (plain, sources, sources),
        "Capitals": (plain, [line.upper() for line in sources], sources),
        "A span in every line": (plain, [case.line for case in planted(sources)], sources),
        "A long number in every line": (plain, numbers, sources),
        "Terms in every line": (with_glossary, with_terms, with_terms),
    }
    rows = []
    with earlier_release(args.release, args.model) as earlier:
        for name, (system, lines, unchanged) in kinds.items():
            works = (
                (lambda s=system, own=lines: list(s.translate(own))),
                partial(earlier, unchanged),
            )
            turns = [[best_seconds(work, 1) for work in works] for _ in range(args.repeats + 1)][1:]
            rate = len(lines) / median(own for own, _ in turns)
            rows.append([name, f"{rate:.0f}", f"{median(old / own for own, old in turns):.0%}"])
    print_table(["Text", "Lines/s", "Against 0.3.0 on plain text"], rows)


def main() -> None:
    studies = {study.__name__: study for study in (layouts, spans, real, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("studies", nargs="+", choices=studies)
    add("--model", required=True, help="a neural or a phrase-based one, from en to cs")
    add("--data", type=Path, required=True, help="folder of valid and test")
    add("--split", default="test", choices=("valid", "test"))
    add("--text", type=Path, help="real documents, for `real`")
    add("--release", type=Path, help="a checkout of 0.3.0, for `speed`")
    add("--by-kind", action="store_true", help="a row for each kind of span")
    add("--verbose", action="store_true", help="print the lines of `real` that lose something")
    add("--repeats", type=int, default=9)
    args = parser.parse_args()
    logging.getLogger().setLevel(logging.WARNING)
    pairs = read_parallel(*(args.data / f"{args.split}.{lang}" for lang in ("en", "cs")))
    sources, references = map(list, zip(*pairs, strict=True))
    for name in args.studies:
        studies[name](args, sources, references)


if __name__ == "__main__":
    main()
