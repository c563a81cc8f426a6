"""morphmt. This folder is also the `--user-dir` of fairseq, so nothing heavy is imported here."""

from pathlib import Path

USER_DIR = Path(__file__).resolve().parent
