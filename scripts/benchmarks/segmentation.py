"""Morph boundaries against gold segmentations, and speed beside Morfessor."""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from pathlib import Path

import morfessor

from benchmarks.common import best_seconds, print_table
from fairseq_plugins.text.cutters import Cutter, MorfessorCutter, VoikkoCutter
from fairseq_plugins.text.lines import read_lines
from fairseq_plugins.text.morphs import MorphSegmenter
from fairseq_plugins.text.segmenters import Segmenter, SentencePieceSegmenter
from fairseq_plugins.text.tokenizers import make_tokenizer

Gold = Mapping[str, Sequence[set[int]]]
BPE_SIZES = (1000, 8000)


def boundaries(morphs: Sequence[str]) -> set[int]:
    return set(accumulate(map(len, morphs))) - {0, len("".join(morphs))}


def read_morpho_challenge(path: Path) -> Gold:
    def surface(morph: str) -> str:
        return re.split(r"(?<!\\):", morph)[0].replace("\\", "").strip("~")

    rows = (line.split("\t") for line in read_lines(path))
    return {
        word.replace("\\", ""): [
            boundaries([surface(morph) for morph in analysis.split()])
            for analysis in analyses.split(", ")
        ]
        for word, analyses in rows
    }


def read_sigmorphon(path: Path) -> Gold:
    rows = (line.split("\t") for line in read_lines(path))
    return {word: [boundaries(morphs.split(" @@"))] for word, morphs in rows}


def boundary_scores(segmenter: Segmenter, gold: Gold) -> tuple[float, float, float]:
    """Precision, recall and F1 over all boundaries, each word against its closest analysis."""
    right = found = wanted = 0
    for word, analyses in gold.items():
        ours = boundaries([piece.strip("▁→←") for piece in segmenter.segment([word])])
        closest = min(analyses, key=lambda analysis: len(analysis ^ ours))
        right += len(ours & closest)
        found += len(ours)
        wanted += len(closest)
    return right / found, right / wanted, 2 * right / (found + wanted)


def score_rows(cutters: Mapping[str, Cutter], words: Counter[str], gold: Gold) -> Iterator[list]:
    segmenters: dict[str, Segmenter] = {name: MorphSegmenter(c) for name, c in cutters.items()}
    for size in BPE_SIZES:
        sentences = ([word] for word in words.elements())
        segmenters[f"BPE, {size:,} pieces"] = SentencePieceSegmenter.learn(sentences, size)
    for name, segmenter in segmenters.items():
        yield [name, *(f"{score:.3f}" for score in boundary_scores(segmenter, gold))]


def speed_rows(learnt: MorfessorCutter, sentences: Sequence[Sequence[str]]) -> Iterator[list]:
    """Every run starts with empty caches."""
    state = learnt.to_state()
    peer = morfessor.BaselineModel()
    peer.load_data((count, morph) for morph, count in state["counts"].items())

    def ours(make: Callable[[], Cutter]) -> Callable[[], object]:
        return lambda: list(map(MorphSegmenter(make()).segment, sentences))

    jobs = {
        "Morfessor's `viterbi_segment`": lambda: [
            peer.viterbi_segment(word.lower(), 0) for word in chain(*sentences)
        ],
        "`morfessor`": ours(lambda: MorfessorCutter(**state)),
        "`morph`, Voikko": ours(VoikkoCutter),
    }
    seconds = [best_seconds(job, repeats=1) for job in jobs.values()]
    tokens = sum(map(len, sentences))
    for name, taken in zip(jobs, seconds, strict=True):
        yield [name, f"{tokens / taken:,.0f}", f"{seconds[0] / taken:.1f}×"]


def finnish_sentences(data: Path) -> list[list[str]]:
    return list(map(make_tokenizer("fi").tokenize, read_lines(data / "tatoeba-en-fi/train.fi")))


def finnish(data: Path) -> None:
    words = Counter(word.lower() for word in chain(*finnish_sentences(data)))
    gold = read_morpho_challenge(data / "morphochallenge2010-fi/goldstd_develset.segmentation.fin")
    cutters = {"Voikko": VoikkoCutter(), "Morfessor": MorfessorCutter.learn(words)}
    print_table(["Finnish", "Precision", "Recall", "F1"], score_rows(cutters, words, gold))


def czech(data: Path) -> None:
    folder = data / "sigmorphon2022-seg-cs"
    words = Counter(read_sigmorphon(folder / "ces.word.train.tsv").keys())
    gold = read_sigmorphon(folder / "ces.word.test.gold.tsv")
    cutters = {"Morfessor": MorfessorCutter.learn(words)}
    print_table(["Czech", "Precision", "Recall", "F1"], score_rows(cutters, words, gold))


def speed(data: Path) -> None:
    sentences = finnish_sentences(data)
    learnt = MorfessorCutter.learn(Counter(chain(*sentences[:2000])))
    print_table(["Segmenting", "Tokens per second", "Ratio"], speed_rows(learnt, sentences))


def main() -> None:
    parts = {part.__name__: part for part in (finnish, czech, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        help="holds morphochallenge2010-fi, sigmorphon2022-seg-cs and tatoeba-en-fi",
    )
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    for name in [args.only] if args.only else parts:
        parts[name](args.data)


if __name__ == "__main__":
    main()
