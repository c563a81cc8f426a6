import gzip
import json

import pytest

from fairseq_plugins.reranking.nbest import parse_nbest

SYSTEMS = {
    "KIT": ["Starý pes spí, když prší, ale my ne.", "", 'Řekl: "Dobrý den."'],
    "uedin-nmt": ["Velký pes spí, když lije, ale my ne.", "", "Řekl : &quot; Dobrý den . &quot;"],
    "LIUM": ["Velký pes spí, když prší, ale oni ne.", "", 'Řekl: "Dobré ráno."'],
}
REFERENCE = ["Velký pes spí, když prší, ale my ne.", "", "Řekl: „Dobrý den.“"]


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
    assert len(lists[0]) == 3 and lists[0][0].features["word_length"] == 13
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
    assert "<svg" in picture and "ráno" in picture and "prší" not in picture


def test_the_source_the_rule_and_the_page_reach_the_search(morphmt, systems, tmp_path):
    write(systems[0], [*SYSTEMS["KIT"][:2], "@user4 Dobrý den."])
    source = write(tmp_path / "source.en", ["A big dog sleeps when it rains.", "", "@user4 Hello."])
    options = "--source", source, "--splice", "line", "--explain", tmp_path / "page.html"
    lines = morphmt("combine", "run", *systems, "--lang", "cs", *options).stdout.splitlines()
    assert lines[0] in [own[0] for own in SYSTEMS.values()] and lines[2] == "@user4 Dobrý den."
    assert all("@user4" in (tmp_path / f"page.{end}").read_text() for end in ("html", "json"))


def test_a_scorer_is_tuned_with_the_weights_and_asked_for_again(morphmt, systems, tmp_path):
    reference, model = write(tmp_path / "ref.txt", REFERENCE), tmp_path / "news.arpa"
    morphmt("lm", "train", reference, "--out", model)
    common, weights = [*systems, "--lang", "cs"], tmp_path / "w.json"
    morphmt("combine", "tune", *common, "--ref", reference, "--scorer", model, "--out", weights)
    result = morphmt("combine", "run", *common, "--weights", weights, "--scorer", model)
    assert result.stdout.splitlines() == REFERENCE
    result = morphmt("combine", "run", *common, "--weights", weights, fails=True)
    assert "tuned with the scorer news; give it as --scorer" in result.stderr


def test_whole_lines_are_fitted_to_what_comet_prints(morphmt, systems, tmp_path):
    printed = [
        f"{path.name}\tSegment {line}\tscore: {0.9 if path.stem == 'LIUM' else 0.1}"
        for line in range(3)
        for path in systems
    ]
    scores = write(tmp_path / "comet.txt", [*printed, "LIUM.cs\tscore: 0.9"])
    common, weights = [*systems, "--lang", "cs"], tmp_path / "w.json"
    morphmt("combine", "tune", *common, "--scores", scores, "--out", weights)
    features = json.loads(weights.read_text())["features"]
    assert features["system:LIUM"] > 0 > features["system:KIT"]
    chosen = morphmt("combine", "run", *common, "--weights", weights).stdout.splitlines()
    assert chosen[0] == SYSTEMS["LIUM"][0]


@pytest.mark.parametrize("out", ["KIT.cs/w.json", "/proc/w.json"])
def test_weights_that_cannot_be_written_are_refused_before_tuning(morphmt, systems, tmp_path, out):
    options = "--lang", "cs", "--ref", write(tmp_path / "ref.txt", REFERENCE)
    result = morphmt("combine", "tune", *systems, *options, "--out", tmp_path / out, fails=True)
    assert "w.json cannot be written" in result.stderr and "round" not in result.stderr
