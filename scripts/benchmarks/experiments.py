"""Training and comparing systems through the `morphmt` command. A finished step is not repeated."""

import argparse
import json
import subprocess
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import print_table
from fairseq_plugins.text.files import replacing


def morphmt(*arguments: object, **streams: object) -> subprocess.CompletedProcess:
    return subprocess.run(["morphmt", *map(str, arguments)], check=True, **streams)


@dataclass(frozen=True)
class Lab:
    data: Path
    work: Path
    src: str
    tgt: str
    split: str
    epochs: int

    @property
    def source(self) -> Path:
        return self.data / f"{self.split}.{self.src}"

    @property
    def reference(self) -> Path:
        return self.data / f"{self.split}.{self.tgt}"

    def made(self, name: str, *arguments: object) -> Path:
        """The --out of a command that writes it wholly or not at all."""
        if not (out := self.work / name).exists():
            morphmt(*arguments, "--out", out)
        return out

    def printed(self, name: str, *arguments: object, stdin: Path) -> Path:
        if not (out := self.work / name).exists():
            with replacing(out) as draft, draft.open("wb") as sink, stdin.open("rb") as lines:
                morphmt(*arguments, stdin=lines, stdout=sink)
        return out

    def tagger(self, lang: str, *flags: object) -> Path:
        treebank = self.data / f"treebank.{lang}.conllu"
        return self.made(f"{lang}.udpipe", "tagger", "train", treebank, "--lang", lang, *flags)

    def prepared(self, name: str, *flags: object) -> Path:
        languages = ("--src", self.src, "--tgt", self.tgt)
        return self.made(f"{name}.bin", "prepare", "--data", self.data, *languages, *flags)

    def trained(self, name: str, *arguments: object) -> Path:
        """The --out of a command that resumes."""
        out = self.work / name
        if not (out / "finished").exists():
            morphmt(*arguments, "--out", out)
            (out / "finished").touch()
        return out

    def model(self, name: str, data: Path, arch: str, *flags: object) -> Path:
        return self.trained(name, "train", data, "--arch", arch, "--max-epoch", self.epochs, *flags)

    def baseline(self, seed: int = 1) -> Path:
        return self.model(f"cgru-{seed}", self.prepared("bpe"), "cgru_small", "--seed", seed)

    def backward(self) -> Path:
        return self.model("backward", self.prepared("bpe"), "cgru_small", "--right-to-left")

    def output(self, name: str, *arguments: object) -> Path:
        path = f"{self.split}/{name}.{self.tgt}"
        return self.printed(path, "translate", *arguments, stdin=self.source)

    def scores(self, outputs: Iterable[Path], *options: str) -> list[dict]:
        arguments = ("score", *outputs, "--ref", self.reference, "--json", *options)
        return json.loads(morphmt(*arguments, stdout=subprocess.PIPE).stdout)

    def best(self, outputs: Collection[Path]) -> Path:
        bleus = [result["scores"]["bleu"] for result in self.scores(outputs)]
        return max(zip(bleus, outputs, strict=True))[1]

    def compare(self, outputs: Mapping[str, Path], metrics: str = "bleu,chrf") -> None:
        """Scores, and p-values of the paired bootstrap against the first system."""
        results = self.scores(outputs.values(), "--metrics", metrics, "--paired")
        names = metrics.split(",")
        rows = [
            [label, *(_cell(result, name, row > 0) for name in names)]
            for row, (label, result) in enumerate(zip(outputs, results, strict=True))
        ]
        print_table([self.split, *names], rows)


def _cell(result: dict, metric: str, tested: bool) -> str:
    score = f"{result['scores'][metric]:.2f}"
    return f"{score} (p = {result['p'][metric]:.3f})" if tested else score


def run_studies(description: str | None, *studies: Callable[[Lab], None]) -> None:
    by_name = {study.__name__.replace("_", "-"): study for study in studies}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("studies", nargs="+", choices=by_name)
    parser.add_argument("--data", type=Path, required=True, help="folder of train, valid and test")
    parser.add_argument("--work", type=Path, required=True, help="one for each corpus")
    parser.add_argument("--src", default="en")
    parser.add_argument("--tgt", default="cs")
    parser.add_argument("--split", default="test", choices=("valid", "test"))
    parser.add_argument("--epochs", type=int, default=4)
    options = vars(parser.parse_args())
    for name in options.pop("studies"):
        by_name[name](Lab(**options))
