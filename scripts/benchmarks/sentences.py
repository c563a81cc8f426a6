"""Sentence boundaries beside sentencex's: against treebanks, and where the two differ on a text."""

import argparse
import json
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from benchmarks.common import peer_python, print_table, run
from fairseq_plugins.corpus.workers import blocks_of
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.morphology.conllu import read_conllu
from fairseq_plugins.text.documents.reader import Reader
from fairseq_plugins.text.lines import read_lines

_PEER = """
import json, sys, sentencex
json.dump([list(sentencex.segment("en", line)) for line in json.load(sys.stdin)], sys.stdout)
"""


def boundaries(sentences: Sequence[str]) -> set[int]:
    """Each is the number of letters before it, so that it does not matter who gets a quote."""
    counts = list(accumulate(sum(map(str.isalpha, own)) for own in sentences))
    return set(counts) - {0, *counts[-1:]}


def ours(reader: Reader, line: str) -> set[int]:
    document = reader.read(line)
    cuts = [0, *(segment.end for segment in document.segments[:-1]), len(document.line)]
    return boundaries([document.line[a:b] for a, b in zip(cuts, cuts[1:], strict=False)])


def peers(lines: Sequence[str]) -> list[set[int]]:
    printed = run(peer_python("sentencex", "sentencex"), "-c", _PEER, stdin=json.dumps(lines))
    return list(map(boundaries, json.loads(printed)))


def contexts(line: str, places: set[int]) -> Iterator[str]:
    letters = [at for at, character in enumerate(line) if character.isalpha()]
    for at in (letters[place - 1] + 1 for place in sorted(places)):
        yield f"{line[max(at - 40, 0) : at]}¦{line[at : at + 40]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="tells which words are ordinary")
    parser.add_argument("--treebanks", nargs="*", default=[], help="English CoNLL-U")
    parser.add_argument("--text", help="English paragraphs")
    args = parser.parse_args()
    reader, rows = Translator(args.model).reader, []
    reader.max_length = None
    for path in args.treebanks:
        groups = list(blocks_of((sentence.text for sentence in read_conllu(path)), 4))
        lines, gold = list(map(" ".join, groups)), list(map(boundaries, groups))
        for name, found in (
            ("morphmt", [ours(reader, own) for own in lines]),
            ("sentencex", peers(lines)),
        ):
            right = sum(len(own & wanted) for own, wanted in zip(found, gold, strict=True))
            shares = (right / sum(map(len, own)) for own in (found, gold))
            rows.append([Path(path).stem, name, *(f"{share:.1%}" for share in shares)])
    print_table(["Four sentences to a line", "Splitter", "Precision", "Recall"], rows)
    if args.text:
        lines, shared = list(read_lines(args.text)), 0
        for line, theirs in zip(lines, peers(lines), strict=True):
            own = ours(reader, line)
            shared += len(own & theirs)
            for name, places in ("morphmt", own - theirs), ("sentencex", theirs - own):
                print(
                    *(f"only {name}: {text}\n" for text in contexts(line, places)), sep="", end=""
                )
        print(f"both: {shared} boundaries")


if __name__ == "__main__":
    main()
