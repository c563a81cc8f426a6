import gzip
import json

import pytest
import sacrebleu

REFERENCE = ["Pes spí doma na gauči.", "Kočka loví myši v Praze.", "Dnes ráno tu hodně prší."]
GOOD = ["Pes spí doma na gauči.", "Kočka loví ptáky v praze.", "Dnes ráno tu prší."]
POOR = ["Pes leží venku.", "Kočka honí myš.", "Dnes je déšť."]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in {"ref.cs": REFERENCE, "good.cs": GOOD, "poor.cs": POOR}.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


@pytest.fixture
def score(morphmt):
    return lambda *args, **options: json.loads(morphmt("score", *args, "--json", **options).stdout)


def test_json_holds_sacrebleus_scores_for_each_system(score):
    metrics = "bleu,chrf,chrf1,ter,character,beer"
    records = score(
        "good.cs", "ref.cs", "--ref", "ref.cs", "--ref", "poor.cs", "--metrics", metrics
    )
    assert [record["system"] for record in records] == ["good.cs", "ref.cs"]
    assert list(records[0]["scores"]) == metrics.split(",")
    for name in ("bleu", "chrf", "ter"):
        expected = getattr(sacrebleu, f"corpus_{name}")(GOOD, [REFERENCE, POOR]).score
        assert records[0]["scores"][name] == round(expected, 2)
    assert records[0]["signatures"]["bleu"].startswith("nrefs:2|case:mixed|eff:no|tok:13a|")


def test_the_table_shows_scores_significance_and_signatures(morphmt):
    result = morphmt("score", "poor.cs", "ref.cs", "--ref", "ref.cs", "--paired")
    header, _, perfect, *notes = result.stdout.splitlines()
    assert header.split() == ["system", "BLEU", "95%", "p", "chrF2", "95%", "p"]
    assert perfect.split()[:5] == ["ref.cs", "100.00", "[100.00,", "100.00]", "0.001*"]
    assert notes[-1].startswith("chrF2: nrefs:1|")
    assert "only 3 sentences" in result.stderr


def test_standard_input_gzip_and_windows_files_score_alike(score, tmp_path):
    windows = ("\ufeff" + "\r\n".join(GOOD)).encode()
    (tmp_path / "good.cs.gz").write_bytes(gzip.compress(windows))
    plain, packed = score("good.cs", "good.cs.gz", "--ref", "ref.cs")
    (piped,) = score("--ref", "ref.cs", stdin=windows)
    assert plain["scores"] == packed["scores"] == piped["scores"]


def test_the_same_output_under_two_names_gets_p_one(score):
    records = score("good.cs", "-", "--ref", "ref.cs", "--paired", stdin="\n".join(GOOD))
    assert records[1]["p"] == {"bleu": 1, "chrf": 1}
    low, high = records[1]["interval"]["bleu"]
    assert low < records[1]["scores"]["bleu"] < high


def test_escaped_and_tokenised_text_is_scored_as_it_is_with_a_warning(morphmt):
    lines = ["Pes spí &quot;doma&quot; .", *GOOD[1:]]
    result = morphmt("score", "--ref", "ref.cs", "--json", stdin="\n".join(lines))
    expected = sacrebleu.corpus_chrf(lines, [REFERENCE]).score
    assert json.loads(result.stdout)[0]["scores"]["chrf"] == round(expected, 2)
    assert "HTML entities" in result.stderr and "tokenised" in result.stderr


def test_sentences_are_scored_one_by_one(score, morphmt):
    expected = [
        round(sacrebleu.sentence_bleu(line, [reference]).score, 2)
        for line, reference in zip(GOOD, REFERENCE, strict=True)
    ]
    assert score("good.cs", "--ref", "ref.cs", "--sentences")[0]["sentences"]["bleu"] == expected
    table = morphmt("score", "good.cs", "--ref", "ref.cs", "--sentences").stdout
    assert [float(row.split()[2]) for row in table.splitlines()[1:]] == expected


def test_similarity_needs_no_reference(score):
    records = score("good.cs", "poor.cs", "good.cs", "--similarity", "--metrics", "bleu")
    own, poor, twin = records[0]["similarity"]["bleu"]
    assert own is None and 0 < poor < 20 and twin == 100


def test_outside_scores_are_averaged_and_correlated(score, tmp_path):
    (tmp_path / "errors").write_text("0.1\n0.2\n0.9\n")
    (tmp_path / "human.tsv").write_text("system\tsegment\tz\ngood\t1\t9\ngood\t2\t8\ngood\t3\t1\n")
    arguments = "good.cs", "--ref", "ref.cs", "--sentence-errors", "MetricX", "errors"
    assert score(*arguments)[0]["scores"]["MetricX"] == 0.4
    found = score(*arguments, "--human", "human.tsv")[-1]
    assert (found["metric"], found["sentence_pearson"]) == ("MetricX", pytest.approx(1))


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ("--ref ref.cs", REFERENCE[0], "standard input has 1, ref.cs has 3"),
        ("--ref ref.cs", "a\nb\nc\n \n", "has 4 (the last 1 empty)"),
        ("--ref ref.cs --metrics blue", "", "choose from bleu, chrf"),
        ("good.cs", "", "--ref"),
        ("good.cs --ref absent.cs", "", "absent.cs: No such file"),
        ("--ref /dev/null", "", "standard input is empty"),
        ("--ref -", "a", "only one file can come from standard input"),
        ("good.cs --similarity", "", "two or more systems"),
        ("good.cs --ref ref.cs --paired --samples 0", "", "from 1 to"),
        ("good.cs --ref ref.cs --sentence-scores comet.txt", "", "give the scores' name, then"),
        ("--ref ref.cs --metrics ter", "a\n" + "a " * 100_000 + "\na", "input, line 2: 100,000"),
        ("good.cs --ref - --metrics character", "a\na\n" + "a " * 100_000, "input, line 3"),
    ],
)
def test_bad_input_is_explained(morphmt, arguments, stdin, message):
    result = morphmt("score", *arguments.split(), stdin=stdin, fails=True)
    assert message in result.stderr and not result.stdout


def test_a_small_file_is_scored_without_heavy_imports(run):
    arguments = "-c", "from fairseq_plugins.cli.main import main; main()", "score", "good.cs"
    imports = run(
        "python", "-X", "importtime", *arguments, "--ref=ref.cs", "--metrics=bleu,chrf,ter"
    ).stderr
    modules = {line.split()[-1] for line in imports.splitlines()}
    assert "numpy" in modules and not modules & {"numba", "scipy", "torch", "sacrebleu", "jinja2"}


def test_kits_submission_gets_its_published_scores(score, shared_data):
    folder = shared_data / "wmt17-en-lv"
    published = {"bleu": 18.3, "ter_cased": 66.5, "character_old": 60.5, "beer": 54.4}
    options = "--ref", folder / "reference.lv", "--tokenize", "--metrics", ",".join(published)
    (record,) = score(folder / "systems/KIT.lv", *options)
    assert record["scores"] == pytest.approx(published, abs=0.1)
    assert "pretok:13a" in record["signatures"]["beer"]


def test_a_whole_pool_gets_sacrebleus_scores_byte_order_marks_or_not(score, shared_data):
    folder = shared_data / "wmt17-en-lv"
    _, *rows = (line.split("\t") for line in (folder / "scores.tsv").read_text().splitlines())
    paths = [folder / "systems" / f"{name}.lv" for name, _, _ in rows]
    found = [record["scores"] for record in score(*paths, "--ref", folder / "reference.lv")]
    assert found == [{"bleu": float(bleu), "chrf": float(chrf)} for _, bleu, chrf in rows]
