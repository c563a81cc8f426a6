"""Where stages keep their results: a folder each, named by its command and what that reads."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_plugins.text.digests import hash_content, hash_data
from fairseq_plugins.text.files import write_lines
from runner.plan import OUT, Stage

RECORD = "done.json"
VERSION = 1
# It asks for what `train` did before it had the option, so stages that finished then still count.
_OLD_DEFAULT = ["--copy-examples", "off"]
# So does --raw for these commands. Without it they now do other work, which needs another name.
_DOCUMENT_COMMANDS = ("translate", "back-translate", "rescore", "likelihood", "plot", "smt tune")
_RAW, _DOCUMENTS = "--raw", "(reads documents)"


@dataclass(frozen=True)
class Store:
    root: Path
    read_only: bool = False

    def digest(self, path: Path) -> str:
        """Of the content. A file is read again only once it has been written to."""
        if path.is_dir():
            return hash_data({entry.name: self.digest(entry) for entry in path.iterdir()})
        status = path.stat()
        identity = str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
        remembered = self.root / "digests" / hash_data(identity)
        if remembered.exists():
            return remembered.read_text().strip()
        digest = hash_content(path)
        if not self.read_only:
            write_lines(remembered, [digest])
        return digest

    def folder(self, stage: Stage, paths: dict[str, Path]) -> Path:
        """Names and places do not count, so the same work is done once for all who ask."""
        digests = {reference: self.digest(path) for reference, path in paths.items()}
        links = {name: digests.get(reference, reference) for name, reference in stage.links.items()}
        command = [digests.get(word, word) for word in _without_old_default(stage.command)]
        return self.root / hash_data([VERSION, links, command])

    def record(self, folder: Path) -> dict[str, Any] | None:
        """That of a stage that has finished, and whose result is still as it left it."""
        if not (folder / RECORD).exists() or not (folder / OUT).exists():
            return None
        record = json.loads((folder / RECORD).read_text())
        return record if record["result"] == self.digest(folder / OUT) else None

    def finish(self, folder: Path, **facts: Any) -> None:
        record = {"version": VERSION, **facts, "result": self.digest(folder / OUT)}
        write_lines(folder / RECORD, [json.dumps(record, indent=2)])


def _without_old_default(command: list[str]) -> list[str]:
    if " ".join(command).startswith(tuple(f"morphmt {name} " for name in _DOCUMENT_COMMANDS)):
        if _RAW not in command:
            return [*command, _DOCUMENTS]
        return [word for word in command if word != _RAW]
    for start in range(len(command)):
        if command[start : start + 2] == _OLD_DEFAULT:
            return command[:start] + command[start + 2 :]
    return command
