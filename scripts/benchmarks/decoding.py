"""Decoding speed beside Marian and fairseq's SequenceGenerator, on the same weights at beam 5.

Loading is left out. morphmt's times run from raw text to raw text; its peers get and give pieces.
"""

import argparse
import shlex
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import sacrebleu
import torch
from fairseq.sequence_generator import SequenceGenerator
from torch.nn.utils import parametrize

from benchmarks import marian, random_model
from benchmarks.common import best_seconds, print_table
from fairseq_plugins.corpus.workers import blocks_of
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.shortlist import ShortlistOptions
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.models.checkpoint import LoadedModel, load_model
from fairseq_plugins.models.codec import Sentence, pad_annotations, pad_sequences, reads_annotations
from fairseq_plugins.models.marian import export_model
from fairseq_plugins.text.lines import read_lines

PEERS = ("marian", "fairseq")
WARM_LINES = 2
# Every hypothesis of a random model then has the length of its source.
RANDOM_SEARCH = SearchConfig(max_length_ratio=1, max_length_extra=0)
# SequenceGenerator's; the best counts.
STOCK_BATCHES = {"cpu": [128], "cuda": [128, 512]}
# The translations in batches; sentences per second in batches, and one at a time.
Result = tuple[list[str], float, float]


def stock_search(
    model: LoadedModel, sources: Sequence[Sentence], batch: int, config: SearchConfig
) -> Callable[[], list[list[int]]]:
    """fairseq's SequenceGenerator, with our length limit, on ready batches of similar length."""
    network, device = model.model, next(model.model.parameters()).device
    generator = SequenceGenerator(
        [network],
        model.codec.target_dictionary,
        beam_size=config.beam,
        max_len_a=config.max_length_ratio,
        max_len_b=config.max_length_extra - config.max_length_ratio,  # It counts the end symbol.
    )
    order = sorted(range(len(sources)), key=lambda index: len(sources[index].tokens))
    samples = []
    for own in blocks_of((sources[index] for index in order), batch):
        inputs = {"src_tokens": pad_sequences([source.tokens for source in own]).to(device)}
        if reads_annotations(network):
            inputs["src_annotations"] = pad_annotations(own).to(device)
        samples.append({"net_input": inputs})

    def search() -> list[list[int]]:
        with parametrize.cached():  # Or it would add up the affix vectors at every step.
            lists = [own for sample in samples for own in generator.generate([network], sample)]
        best = dict(zip(order, lists, strict=True))
        return [best[index][0]["tokens"].tolist() for index in range(len(sources))]

    return search


@dataclass
class Contest:
    model: LoadedModel
    config: SearchConfig
    lines: list[str]
    folder: Path
    args: argparse.Namespace
    raw: bool = False  # Keeps lines whole, as the peers get them.

    @property
    def singles(self) -> list[str]:
        return self.lines[: self.args.singles]

    def timed(self, translate: Callable[[], list]) -> tuple[list, float]:
        outputs = []
        seconds = best_seconds(lambda: outputs.append(translate()), self.args.repeats)
        return outputs[0], len(outputs[0]) / seconds

    def morphmt(self, **options: Any) -> Result:
        translator = Translator(
            self.model.path, self.config, device=self.args.device, raw=self.raw, **options
        )

        def translate(*calls: Sequence[str]) -> list[str]:
            return [text for call in calls for text in translator.translate(call)]

        translate(self.lines[:WARM_LINES], self.lines[:1])
        _, alone = self.timed(lambda: translate(*([line] for line in self.singles)))
        return *self.timed(lambda: translate(self.lines)), alone

    def marian(self, shortlist: ShortlistOptions | None = None) -> Result:
        source, target = self.model.codec.source.pipeline, self.model.codec.target.pipeline
        pieces = [" ".join(source.encode(line)) for line in self.lines]
        options = f"--beam-size {self.config.beam} --workspace 512 --maxi-batch-sort src"
        options += f" --max-length-factor {self.config.max_length_ratio}"
        if shortlist:
            table = shlex.quote(str(shortlist.table))
            options += f" --shortlist {table} {shortlist.frequent} {shortlist.best} 0"

        def timed(calls: list[list[str]], batch: int, threads: int) -> tuple[list[str], float]:
            sizes = f"--cpu-threads {threads} --mini-batch {batch} --maxi-batch {len(calls[0])}"
            texts, seconds = marian.translate(
                self.folder, calls, f"{options} {sizes}", self.args.repeats
            )
            return texts, len(texts) / seconds

        runs = [timed([pieces], batch, torch.get_num_threads()) for batch in self.args.batches]
        output, rate = max(runs, key=lambda run: run[1])
        # Marian gives each thread batches of its own, so a second would idle here.
        _, alone = timed([[line] for line in pieces[: len(self.singles)]], 1, 1)
        return (
            list(map(target.decode, map(str.split, output), self.lines, strict=True)),
            rate,
            alone,
        )

    def sequence_generator(self) -> Result:
        codec, model = self.model.codec, self.model
        model.model.to(self.args.device)
        sources = list(map(codec.read, self.lines))
        stock_search(model, sources[:WARM_LINES], WARM_LINES, self.config)()
        _, alone = self.timed(stock_search(model, sources[: len(self.singles)], 1, self.config))
        batches = STOCK_BATCHES[torch.device(self.args.device).type]
        runs = [self.timed(stock_search(model, sources, size, self.config)) for size in batches]
        tokens, rate = max(runs, key=lambda run: run[1])
        return list(map(codec.target.decode, tokens, self.lines, strict=True)), rate, alone

    def results(self, shortlist: ShortlistOptions | None) -> Iterator[tuple[str, Result]]:
        on_cpu = self.args.device == "cpu"
        if on_cpu and "marian" in self.args.peers:
            export_model(self.model.path, self.folder)
            yield "Marian", self.marian()
            if shortlist:
                yield "Marian, shortlist", self.marian(shortlist)
        if "fairseq" in self.args.peers:
            yield "SequenceGenerator", self.sequence_generator()
        yield "morphmt", self.morphmt()
        name, fast = (
            ("int8", {"precision": "int8"}) if on_cpu else ("graphs", {"cuda_graphs": True})
        )
        yield f"morphmt, {name}", self.morphmt(**fast)
        if shortlist:
            yield f"morphmt, {name}, shortlist", self.morphmt(**fast, shortlist=shortlist)


def rows(
    results: Iterable[tuple[str, Result]], references: list[str] | None
) -> Iterator[list[str]]:
    """All are compared with the first."""
    first = None
    for name, result in results:
        first = first or result
        (texts, *rates), (expected, *peers_rates) = result, first
        speeds = [
            f"{a:{',.0f' if a >= 100 else '.3g'}} ({a / b:.1f}×)"
            for a, b in zip(rates, peers_rates, strict=True)
        ]
        same = sum(a == b for a, b in zip(texts, expected, strict=True))
        bleu = f"{sacrebleu.corpus_bleu(texts, [references]).score:.2f}" if references else ""
        yield [name, *speeds, f"{same} of {len(texts)}", bleu]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--model", help="a conditional GRU checkpoint")
    add("--random", choices=random_model.PAPER_SIZES, help="random weights, outputs of one length")
    add = parser.add_argument
    add("--source", type=Path, required=True, help="raw text to translate")
    add("--reference", type=Path, help="its translation, for BLEU")
    add("--shortlist", type=Path, help="a table from `morphmt shortlist`, for --model")
    add("--join", type=int, default=1, help="make each line from this many")
    add("--lines", type=int, help="translate only the first")
    add("--singles", type=int, default=100, help="lines to translate one at a time")
    add("--batches", type=int, nargs="+", default=[16, 32, 64], help="Marian's; the best counts")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="Marian is timed only on a CPU")
    add("--device", default="cpu", help="or cuda")
    add("--repeats", type=int, default=3)
    args = parser.parse_args()

    def read(path: Path) -> Iterator[str]:
        return map(" ".join, blocks_of(read_lines(path), args.join))

    references = args.reference and list(islice(read(args.reference), args.lines))
    with tempfile.TemporaryDirectory() as folder:
        if args.random:
            lines = random_model.equal_sentences(read(args.source))[: args.lines]
            model, table = Path(folder, "random.pt"), Path(folder, "lex.s2t")
            random_model.write_random_model(args.random, lines, model, table)
            config = RANDOM_SEARCH
        else:
            lines = list(islice(read(args.source), args.lines))
            model, table, config = args.model, args.shortlist, SearchConfig()
        contest = Contest(load_model(model), config, lines, Path(folder), args, bool(args.random))
        results = list(contest.results(table and ShortlistOptions(table)))
    title = f"Sentences/s, {args.device}, {torch.get_num_threads()} threads"
    header = [title, "In batches", "One at a time", "Same text as the first", "BLEU"]
    # Marian ends a translation that reaches the limit with one more word, so random ones differ.
    columns = 3 if args.random else 5 if references else 4
    print_table(header[:columns], (row[:columns] for row in rows(results, references)))


if __name__ == "__main__":
    main()
