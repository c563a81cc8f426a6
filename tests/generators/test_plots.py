from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from fairseq_plugins.cli.main import build_parser
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.plots import plot_attention, score_beams
from fairseq_plugins.generators.translator import Translator, translate
from fairseq_plugins.models.checkpoint import save_model
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from neural_helpers import random_lines, random_model, word_codec


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.pt"
    save_model(path, random_model(word_codec(), seed=1), word_codec())
    return path


@pytest.fixture
def drawn(monkeypatch):
    """The first axes of each figure that is saved."""
    axes, save = [], Figure.savefig

    def spy(figure, *arguments, **options):
        axes.append(figure.axes[0])
        save(figure, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", spy)
    return axes


def plot(*words):
    args = build_parser("plot").parse_args(["plot", *map(str, words)])
    args.run(args)


def record(*parts):
    def part(source, target):
        rows = [[1 / (len(source) + 1)] * (len(source) + 1)] * (len(target) + 1)
        return {"source": source, "target": target, "attention": rows}

    return {"parts": [part(*sides) for sides in parts]}


def texts(labels):
    return [label.get_text() for label in labels]


@pytest.mark.filterwarnings("error:Glyph")
def test_text_stays_text(tmp_path):
    source, target = ["$x$", r"$\oops{$", "<b>&amp;"], ["▁žluť", "a\x01b", "￭␣⍽→←"]
    plot_attention(record((source, target)), tmp_path / "a.svg")
    shown = {text.text for text in ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}text")}
    assert shown >= {*source, "▁žluť", "a\ufffdb", "</s>"}


@pytest.mark.parametrize("name, start", [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_name_chooses_the_format(tmp_path, name, start):
    plot_attention(record((["a"], ["b"])), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_parts_of_a_long_line_lie_along_the_diagonal(tmp_path, drawn):
    plot_attention(record((["a"], []), (["b"], ["c"])), tmp_path / "a.svg")
    expected = [[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5], [0, 0, 0.5, 0.5]]
    assert drawn[0].images[0].get_array().tolist() == expected


@pytest.mark.parametrize("target", [None, "c a"])
def test_the_picture_shows_the_models_attention(model, tmp_path, drawn, capsys, target):
    flags = ["--target", target] if target else []
    plot("attention", model, "--sentence", "a b c", "--out", tmp_path / "a.svg", *flags)
    translator = Translator(model, SearchConfig(attention=True))
    [expected] = (
        translator.score([("a b c", target)]) if target else next(translator.search(["a b c"]))
    )
    assert capsys.readouterr().out == f"{expected.text}\n"
    assert texts(drawn[0].get_xticklabels()) == ["a", "b", "c", "</s>"]
    assert texts(drawn[0].get_yticklabels()) == [*expected.text.split(), "</s>"]
    assert drawn[0].images[0].get_array().tolist() == expected.parts[0].attention.tolist()


def test_each_beam_is_scored_printed_and_drawn(model, tmp_path, drawn, capsys):
    lines, source, reference = random_lines(range(3, 12)), tmp_path / "en", tmp_path / "cs"
    write_lines(source, lines)
    write_lines(reference, references := translate(model, lines, beam=6))
    files = ["--source", source, "--ref", reference, "--out", tmp_path / "b.svg"]
    plot("beam", model, *files, "--beams", "6,1", "--metric", "chrf")
    greedy = translate(model, lines, beam=1)
    score = make_metric("chrf").corpus_score(greedy, [[line] for line in references])
    assert score < 100
    assert drawn[0].lines[0].get_xydata().tolist() == [[1, score], [6, 100]]
    rows = [row.split("\t") for row in capsys.readouterr().out.splitlines()]
    assert rows[1][:2] == ["1", f"{score:.2f}"] and rows[2] == ["6", "100.00", "1.000"]


def test_faults_are_refused(tmp_path):
    for parts, name, message in [
        ([(["a"], ["b"])], "a.jpeg", ".svg, .png, .pdf"),
        ([], "a.svg", "no attention"),
        ([([], [])], "a.svg", "is empty"),
        ([(["a"] * 300, ["b"])], "a.svg", "more than 300"),
    ]:
        with pytest.raises(InputError, match=message):
            plot_attention(record(*parts), tmp_path / name)
    assert not list(tmp_path.iterdir())
    write_lines(tmp_path / "en", ["a", "b"])
    write_lines(tmp_path / "cs", ["a"])
    with pytest.raises(InputError, match="line counts differ"):
        list(score_beams(None, tmp_path / "en", [tmp_path / "cs"], make_metric("bleu"), [1]))
