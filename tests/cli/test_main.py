"""What holds for every command. They are found from COMMANDS, so a new one is covered."""

import argparse
import io
import re
import shlex
import sys
from pathlib import Path

import pytest

from benchmarks.commands_cases import CASES
from fairseq_plugins.cli.main import COMMANDS, build_parser, parse_arguments
from fairseq_plugins.text.errors import InputError

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def subparsers(parser):
    choosers = (a for a in parser._actions if isinstance(a, argparse._SubParsersAction))
    return next((chooser.choices for chooser in choosers), {})


def parsers_by_name():
    for command in COMMANDS:
        parser = subparsers(build_parser(command))[command]
        for action, leaf in (subparsers(parser) or {"": parser}).items():
            yield f"{command} {action}".strip(), leaf


PARSERS = dict(parsers_by_name())


@pytest.mark.parametrize("name", sorted({*COMMANDS, *PARSERS}))
def test_help_describes_the_command(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse_arguments([*name.split(), "--help"])
    usage, description, *_ = capsys.readouterr().out.split("\n\n")
    assert usage.startswith(f"usage: morphmt {name}")
    assert not description.startswith(("options:", "positional arguments:"))


def test_help_lists_every_command_and_loads_none(run):
    script = "from fairseq_plugins.cli.main import main; main()"
    result = run("python", "-X", "importtime", "-c", script, "--help")
    assert set(re.findall(r"^    ([\w-]+)", result.stdout, re.MULTILINE)) == set(COMMANDS)
    assert not re.search(r"\b(numpy|regex)$", result.stderr, re.MULTILINE)


def test_a_mistyped_flag_is_refused_unless_it_is_for_fairseq(capsys):
    assert parse_arguments(["train", "bin", "--out", "m", "--lr", "1"]).passed_on == ["--lr", "1"]
    with pytest.raises(SystemExit, match="2"):
        parse_arguments(["tokenize", "--lang", "cs", "--no-mark"])
    assert "--no-mark" in capsys.readouterr().err


# Required options that name no input file.
VALUES = {
    "add": "1",
    "lang": "cs",
    "src": "en",
    "tgt": "cs",
    "out": "out",
    "name": "a",
    "sentence": "A dog.",
}
# What a command requires although its parser does not.
ALSO_NEEDED = {
    "align": "--tokenized",
    "align-sentences": "--out out.en out.cs",
    "average": "--last 2",
    "inflect": "--model absent",
    "mix": "absent",
    "plot attention": "--out out.svg",
    "plot beam": "--out out.svg",
    "rerank add-feature": "--built-in words",
    "score": "--ref absent",
    "smt import": "--src en --tgt cs",
    "combine tune": "--ref absent-reference",
}


def with_absent_inputs(name):
    """The shortest command line, where each file to read is called `absent`."""
    words = name.split()
    for option in PARSERS[name]._actions:
        if option.required or not option.option_strings:
            count = option.nargs if isinstance(option.nargs, int) else 1
            value = "1" if option.type is int else VALUES.get(option.dest, "absent")
            words += [*option.option_strings[:1], *[value] * count]
            if option.metavar == "SYS":  # A combination needs two.
                words.append("absent-too")
    return words + ALSO_NEEDED.get(name, "").split()


@pytest.mark.parametrize("name", [name for name in PARSERS if "absent" in with_absent_inputs(name)])
def test_a_missing_input_is_named_and_nothing_is_written(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    args = parse_arguments(with_absent_inputs(name))
    with pytest.raises((InputError, FileNotFoundError), match="absent"):
        args.run(args)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def command_lines(shell):
    """The arguments of each morphmt command in shell text, with its [optional parts]."""
    shell = re.sub(r"\\\n|^\$ |(?<= )\[(?=-)|(?<=\w)\](?=\s|$)", " ", shell, flags=re.MULTILINE)
    for line in shell.splitlines():
        if not re.search(r"\bmorphmt ", line):
            continue
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = []
        for word in [*lexer, ";"]:
            if word.strip("|;&()<>"):
                words.append(word)
                continue
            if "morphmt" in words:
                yield words[words.index("morphmt") + 1 :]
            words = []


def test_command_lines_are_found_in_pipes_and_across_lines():
    shell = "$ echo 'a | b' | morphmt x --y 'c d' \\\n  [--z 1] < in | morphmt w # morphmt v\n"
    assert list(command_lines(shell)) == [["x", "--y", "c d", "--z", "1"], ["w"]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_command_lines_in_the_manual_parse(page, capsys):
    blocks = CODE_BLOCK.findall(page.read_text(encoding="utf-8"))
    shell = "".join(code for language, code in blocks if language in ("sh", "console"))
    for arguments in command_lines(shell):
        try:
            parse_arguments(arguments)
        except SystemExit as ending:
            assert ending.code == 0, f"{shlex.join(arguments)}: {capsys.readouterr().err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_flags_that_the_manual_mentions_exist(page):
    prose = CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))
    for command, rest in re.findall(r"`morphmt ([a-z-]+)([^`|]*)", prose):
        if command in ("--help", "--version"):
            continue
        assert command in COMMANDS
        action = re.match(r"\s*([a-z][a-z-]*)?", rest)[1]
        names = [name for name in PARSERS if name.split()[0] == command]
        if action and command not in PARSERS:
            names = [f"{command} {action}"]
        parsers = [PARSERS[name] for name in names]
        if all(parser.get_default("passed_on") is None for parser in parsers):
            known = {flag for parser in parsers for flag in parser._option_string_actions}
            assert set(re.findall(r"--[a-z][\w-]*", rest)) <= known, command + rest


def test_the_benchmark_times_every_command():
    lines = [found for case in CASES for found in command_lines(case.line.replace("$n", "1"))]
    for arguments in lines:
        if arguments != ["--help"]:
            parse_arguments(arguments)
    timed = {" ".join(arguments[:length]) for arguments in lines for length in (1, 2)}
    assert not set(PARSERS) - timed, "add a row to scripts/benchmarks/commands_cases.py"
