"""Decoding speed beside Marian and fairseq's SequenceGenerator, on the same weights at beam 5.

Loading is left out. morphmt's times run from raw text to raw text; its peers get and give pieces.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import torch
from fairseq.sequence_generator import SequenceGenerator
from torch.nn.utils import parametrize

from benchmarks import marian
from benchmarks.common import best_seconds, print_table
from fairseq_plugins import USER_DIR
from fairseq_plugins.generators.batches import windows
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.models.checkpoint import LoadedModel, load_model
from fairseq_plugins.models.codec import Sentence, pad_annotations, pad_sequences, reads_annotations
from fairseq_plugins.models.marian import export_model
from fairseq_plugins.tasks.preparing import prepare
from fairseq_plugins.text.lines import read_lines

BEAM = 5
SINGLE_LINES = 200
Result = tuple[list[str], float]  # translations, seconds


def stock_search(
    model: LoadedModel, sources: Sequence[Sentence], batch: int
) -> Callable[[], list[list[int]]]:
    """fairseq's SequenceGenerator, with our length limit, on ready batches of similar length."""
    network, limits = model.model, SearchConfig()
    generator = SequenceGenerator(
        [network],
        model.codec.target_dictionary,
        beam_size=BEAM,
        max_len_a=limits.max_length_ratio,
        max_len_b=limits.max_length_extra,
    )
    order = sorted(range(len(sources)), key=lambda index: len(sources[index].tokens))
    samples = []
    for own in windows((sources[index] for index in order), batch):
        inputs = {"src_tokens": pad_sequences([source.tokens for source in own])}
        if reads_annotations(network):
            inputs["src_annotations"] = pad_annotations(own)
        samples.append({"net_input": inputs})

    def search() -> list[list[int]]:
        with parametrize.cached():  # Or it would add up the affix vectors at every step.
            lists = [own for sample in samples for own in generator.generate([network], sample)]
        best = dict(zip(order, lists, strict=True))
        return [best[index][0]["tokens"].tolist() for index in range(len(sources))]

    return search


class Contest:
    def __init__(self, model: LoadedModel, folder: Path, repeats: int):
        self.model, self.folder, self.repeats = model, folder, repeats
        export_model(model.path, folder)

    def timed(self, translate: Callable[[], list]) -> tuple[list, float]:
        outputs = []
        seconds = best_seconds(lambda: outputs.append(translate()), self.repeats)
        return outputs[0], seconds

    def morphmt(self, calls: Sequence[Sequence[str]], precision: str = "fp32") -> Result:
        translator = Translator(self.model.path, precision=precision, device="cpu")
        return self.timed(lambda: [text for call in calls for text in translator.translate(call)])

    def marian(self, calls: Sequence[Sequence[str]], batch: int, threads: int) -> Result:
        source, target = self.model.codec.source.pipeline, self.model.codec.target.pipeline
        pieces = [[" ".join(source.encode(line)) for line in call] for call in calls]
        options = (
            f"--beam-size {BEAM} --cpu-threads {threads} --mini-batch {batch} "
            f"--maxi-batch {1000 if batch > 1 else 1} --maxi-batch-sort src --workspace 512"
        )
        output, seconds = marian.translate(self.folder, pieces, options, self.repeats)
        lines = [line for call in calls for line in call]
        return [target.decode(p.split(), s) for p, s in zip(output, lines, strict=True)], seconds

    def sequence_generator(self, lines: Sequence[str], batch: int) -> Result:
        codec = self.model.codec
        search = stock_search(self.model, list(map(codec.read, lines)), batch)
        tokens, seconds = self.timed(search)
        return list(map(codec.target.decode, tokens, lines)), seconds

    def fairseq_generate(self, source: Path) -> Result:
        """By the command's own clock, which leaves out reading and printing."""
        src, tgt = self.model.codec.languages
        shutil.copy(source, self.folder / f"test.{src}")
        prepare(self.folder, src, tgt, self.folder / "bin", like=self.model.path)
        command = ["fairseq-generate", self.folder / "bin", "--path", self.model.path, "--cpu"]
        command += ["--user-dir", USER_DIR, "--task", "morph_translation"]
        log = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
        rows = re.findall(r"^D-(\d+)\t\S+\t(.*)$", log.stdout, re.MULTILINE)
        [rate] = re.findall(r"\(([\d.]+) sentences/s", log.stdout + log.stderr)
        texts = [text for _, text in sorted(rows, key=lambda row: int(row[0]))]
        return texts, len(texts) / float(rate)


def fastest(results: dict[str, Result]) -> tuple[str, Result]:
    return min(results.items(), key=lambda item: item[1][1])


def rows(entries: Sequence[tuple[str, Result]]) -> Iterator[list[str]]:
    """The first entry is Marian's, with which the others are compared."""
    expected, marian_seconds = entries[0][1]
    for name, (texts, seconds) in entries:
        same = sum(a == b for a, b in zip(texts, expected, strict=True))
        speed = f"{len(texts) / seconds:.0f}"
        yield [name, speed, f"{marian_seconds / seconds:.1f}×", f"{same} of {len(texts)}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="a conditional GRU checkpoint")
    parser.add_argument("--source", type=Path, required=True, help="raw text to translate")
    parser.add_argument("--batches", type=int, nargs="+", default=[16, 32, 64], help="for Marian")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    lines, threads = list(read_lines(args.source)), torch.get_num_threads()
    singles = [[line] for line in lines[:SINGLE_LINES]]
    header = ["Sentences/s", "Against Marian", "Same text as Marian"]
    with tempfile.TemporaryDirectory() as folder:
        contest = Contest(load_model(args.model), Path(folder), args.repeats)
        marians = {f"Marian, batch {n}": contest.marian([lines], n, threads) for n in args.batches}
        stock = {
            f"SequenceGenerator, batch {n}": contest.sequence_generator(lines, n) for n in (64, 128)
        }
        batched = [
            fastest(marians),
            fastest(stock),
            ("morphmt", contest.morphmt([lines])),
            ("morphmt, int8", contest.morphmt([lines], "int8")),
            ("morphmt under fairseq-generate", contest.fairseq_generate(args.source)),
        ]
        print_table([f"In batches, {threads} threads", *header], rows(batched))
        marians = {f"Marian, threads: {n}": contest.marian(singles, 1, n) for n in {1, threads}}
        one_by_one = [
            fastest(marians),
            ("SequenceGenerator", contest.sequence_generator(lines[:SINGLE_LINES], 1)),
            ("morphmt", contest.morphmt(singles)),
        ]
        print_table(["One sentence at a time", *header], rows(one_by_one))


if __name__ == "__main__":
    main()
