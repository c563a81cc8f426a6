import gzip
import json

import pytest

from fairseq_plugins.reranking.nbest import parse_nbest

SYSTEMS = {
    "KIT": ["Starý pes dnes spí před naším domem.", "", 'Řekl: "Dobrý den."'],
    "uedin-nmt": ["Velký pes dnes leží před naším domem.", "", "Řekl : &quot; Dobrý den . &quot;"],
    "LIUM": ["Velký pes dnes spí před naším hradem.", "", 'Řekl: "Dobré ráno."'],
}
REFERENCE = ["Velký pes dnes spí před naším domem.", "", "Řekl: „Dobrý den.“"]


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory, morphmt):
    folder = tmp_path_factory.mktemp("combine")
    dev = [write(folder / f"{name}.dev.cs", lines) for name, lines in SYSTEMS.items()]
    reference = write(folder / "reference.cs", REFERENCE)
    morphmt("combine", "tune", *dev, "--lang", "cs", "--ref", reference, "--out", folder / "w.json")
    return folder


@pytest.fixture
def systems(tmp_path):
    return [write(tmp_path / f"{name}.cs", lines) for name, lines in SYSTEMS.items()]


def test_weights_follow_systems_to_other_files_in_any_order_and_form(morphmt, folder, systems):
    assert json.loads((folder / "w.json").read_text(encoding="utf-8"))["systems"] == list(SYSTEMS)
    systems[0].write_text("\ufeff" + "\r\n".join(SYSTEMS["KIT"]), encoding="utf-8")
    zipped = systems[1].with_suffix(".cs.gz")
    zipped.write_bytes(gzip.compress(systems[1].read_bytes()))
    files = systems[2], systems[0], zipped
    result = morphmt("combine", "run", *files, "--lang", "cs", "--weights", folder / "w.json")
    assert (result.stdout.splitlines(), result.stderr) == (REFERENCE, "")


def test_an_untuned_run_says_so_and_its_lists_feed_consensus(morphmt, systems):
    result = morphmt("combine", "run", *systems, "--lang", "cs", "--nbest", 3, "--quotes", "„“")
    assert "combine tune" in result.stderr
    lists = list(parse_nbest(result.stdout.splitlines()))
    assert [entries[0].text for entries in lists] == REFERENCE
    assert len(lists[0]) == 3 and lists[0][0].features["word_length"] == 10
    chosen = morphmt("combine", "select", "--metric", "chrf", stdin=result.stdout)
    assert chosen.stdout.splitlines()[:2] == REFERENCE[:2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--names", "KIT,LIUM,Tilde"], "not in the input: uedin-nmt; without a weight: Tilde"),
        (["--method", "memt"], "tuned for --method vote, not memt"),
        (["--lang", "fi"], "tuned for --lang cs, not fi"),
        (["--radius", "3"], "vote has no option radius"),
    ],
)
def test_weights_are_refused_for_anything_else(morphmt, folder, systems, options, message):
    arguments = ["--lang", "cs", "--weights", folder / "w.json", *options]
    assert message in morphmt("combine", "run", *systems, *arguments, fails=True).stderr


def test_unequal_files_are_refused_before_any_output(morphmt, systems):
    write(systems[1], ["Pes."])
    result = morphmt("combine", "run", *systems, "--lang", "cs", fails=True)
    assert "uedin-nmt.cs has 1" in result.stderr and not result.stdout


def test_a_network_is_drawn_for_the_line_asked_for(morphmt, systems):
    picture = morphmt("combine", "draw", *systems, "--lang", "cs", "--line", 3).stdout
    assert "<svg" in picture and "ráno" in picture and "domem" not in picture
