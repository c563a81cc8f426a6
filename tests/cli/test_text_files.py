"""The text, scoring and combination commands on files: as stored, as saved by users, and faulty.

`format-1` holds files that the first release wrote, and what it computed from them.
"""

import gzip
import io
import json
import re
import resource
import shutil
import sys
import unicodedata
from pathlib import Path

import pytest

from fairseq_plugins.cli.main import parse_arguments
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.voikko import load_voikko

STORED = Path(__file__).with_name("format-1")
RESULTS = json.loads((STORED / "results.json").read_text())
POOL = "a.cs b.cs c.cs --lang cs"
WRITERS = [
    "segment learn --lang cs --out out",
    "lm train a.cs b.cs --no-lmplz --out out",
    "rerank tune lists.nbest --ref ref.cs --out out",
    f"combine tune {POOL} --ref ref.cs --out out",
]
COMMANDS = [
    *WRITERS,
    "tokenize --lang cs",
    "detokenize --lang cs",
    "segment apply bpe.seg",
    "segment join omorfi.seg",
    "segment table a.cs --test b.cs --lang cs --schemes words,bpe:50",
    "lm score fi.arpa a.cs",
    "lm perplexity backward.arpa",
    "lm classes a.cs --classes 3",
    "score a.cs b.cs --ref ref.cs --metrics bleu,chrf,ter,character,beer",
    "rerank run lists.nbest --weights rerank.json",
    "rerank oracle lists.nbest --ref ref.cs",
    "rerank add-feature lists.nbest --name arpa --lm fi.arpa",
    "rerank flatten lists.nbest",
    "combine select lists.nbest",
    f"combine run {POOL} --weights vote.json",
    f"combine run {POOL} --method memt --lm fi.arpa",
    f"combine draw {POOL} --line 2",
]
FORMS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no final newline": lambda text: text.rstrip("\n"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
}
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e-?\d+)?)")


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Run a command in this process, among copies of the files. Returns what it wrote."""
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def call_command(command, stdin=None):
        data = Path("c.cs").read_bytes() if stdin is None else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        args = parse_arguments(command.split())
        args.run(args)
        return capsys.readouterr().out or Path("out").read_bytes()

    return call_command


def resave(change, *names):
    for path in map(Path, names):
        path.write_bytes(change(path.read_text()).encode())


def files_of(command):
    return {word for word in command.split() if (STORED / word).is_file()}


@pytest.mark.parametrize("name", RESULTS)
def test_a_file_of_the_first_release_gives_the_same_result(call, name):
    if name == "voikko":
        try:
            load_voikko()
        except InputError as error:
            pytest.skip(str(error))
    case = RESULTS[name]
    command = case["command"] + " --splice word" * (name == "vote")  # Its default at the time.
    found, expected = map(NUMBER.split, (call(command, case["input"]), case["output"]))
    assert found[::2] == expected[::2]
    assert [*map(float, found[1::2])] == pytest.approx([*map(float, expected[1::2])])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("command", COMMANDS)
def test_the_form_in_which_files_were_saved_changes_nothing(call, command, form):
    clean = call(command)
    resave(FORMS[form], *{"c.cs", *(f for f in files_of(command) if not f.endswith(".arpa"))})
    assert call(command) == clean


def test_an_arpa_file_from_windows_is_read_or_its_byte_order_mark_is_named(call):
    commands = "lm score backward.arpa", f"combine run {POOL} --method memt --lm fi.arpa"
    clean = [*map(call, commands)]
    resave(lambda text: text.replace("\n", "\r\n"), "backward.arpa")
    resave(FORMS["windows"], "fi.arpa")
    assert [*map(call, commands)] == clean
    with pytest.raises(InputError, match="fi.arpa: .*byte-order mark"):
        call("lm score fi.arpa")


@pytest.mark.parametrize("command", [command for command in COMMANDS if files_of(command)])
def test_gzipped_files_change_nothing(call, command):
    clean, words = call(command), command.split()
    for name in files_of(command):
        Path(f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes()))
        words[words.index(name)] += ".gz"
    found = call(" ".join(words))
    if words[0] == "score":  # Its table names the files.
        found, clean = found.replace(".gz", "").split(), clean.split()
    assert found == clean


@pytest.mark.parametrize("command", WRITERS[2:])
def test_decomposed_accents_in_the_references_do_not_change_the_weights(call, command):
    clean = call(command)
    resave(lambda text: unicodedata.normalize("NFD", text), "ref.cs")
    assert call(command) == clean


@pytest.mark.parametrize("command", COMMANDS)
def test_an_endless_line_is_refused_by_name(call, command):
    names = "a.cs", "c.cs", "lists.nbest"
    resave(lambda _: "a " * 600_000, *names)
    with pytest.raises(InputError, match=r"(a\.cs|nbest|standard input), line 1: longer than"):
        call(command)


@pytest.mark.parametrize("method", ["vote", "confusion", "memt", "consensus"])
def test_a_huge_sentence_is_not_combined(call, method):
    resave(lambda _: f"a\n{'a ' * 100_000}\na\n", "a.cs", "b.cs", "c.cs")
    with pytest.raises(InputError, match="a, line 2: more than 10,000 characters"):
        call(f"combine run {POOL} --method {method}")


@pytest.mark.parametrize("name", sorted(set(RESULTS) - {"voikko"}))
def test_a_truncated_or_foreign_file_is_refused_by_name(call, name):
    command = RESULTS[name]["command"]
    (path,) = (Path(file) for file in files_of(command) if file.endswith(("seg", "arpa", "json")))
    whole = path.read_bytes()
    for content in (b"", whole[: len(whole) // 2], whole[:-4], b"{}", b"PK\0" * 9, b'{"a":' * 9999):
        path.write_bytes(content)
        with pytest.raises(InputError, match=path.name):
            call(command)


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_leaves_the_last_good_output(call, command):
    good, names = call(command), set(Path().iterdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large: .*/out"):
            call(command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path("out").read_bytes() == good and set(Path().iterdir()) == names


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("rerank tune lists.nbest --ref ref.cs --out ref.cs", "ref.cs is an input"),
        ("rerank tune lists.nbest --ref ref.cs --out .", "is a folder"),
        (f"combine tune {POOL} --ref ref.cs --out b.cs", "b.cs is an input"),
        (f"combine tune {POOL} --ref ./c.cs --out out", "both as a system and as a reference"),
        ("rerank oracle --ref -", "only one file"),
        (f"combine run {POOL} --nbest 100001", "from 1 to 100,000 entries"),
        ("rerank run lists.nbest --weights rerank.json --nbest 0", "from 1 to 100,000 entries"),
        (f"combine run --lang cs {' '.join(map(str, range(101)))}", "2 to 100 systems, not 101"),
        (f"score --similarity {'a.cs ' * 101}", "at most 100 systems"),
    ],
    ids=lambda value: value[:40],
)
def test_a_harmful_or_oversized_request_is_refused(call, command, message):
    with pytest.raises(InputError, match=message):
        call(command)
