import io

import pytest

from fairseq_plugins.cli.main import build_parser
from fairseq_plugins.corpus.toy import write_toy_corpus
from fairseq_plugins.morphology.chooser import Chooser
from fairseq_plugins.text.errors import InputError


def run_here(*arguments):
    args = build_parser(arguments[0]).parse_args(list(map(str, arguments)))
    args.run(args)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("normalize")
    write_toy_corpus(folder, 400)
    for out, *options in (["factored", "--factored"], ["plain"]):
        run_here(
            "prepare", "--data", folder, "--src=en", "--tgt=cs", "--out", folder / out, *options
        )
    return folder


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        run_here(*arguments)
        return capsys.readouterr().out

    return run


def test_text_comes_back_from_its_symbols(command, folder):
    text, model = (folder / "valid.cs").read_text(), folder / "factored"
    for options in ([], ["--conllu", folder / "valid.cs.conllu"]):
        symbols = command("normalize", "apply", model, *options, stdin=text)
        assert "NOUN+1|Case=" in symbols
        assert command("normalize", "undo", model, stdin=symbols) == text


def test_each_tag_is_listed_with_its_cluster_and_inflects(command, folder):
    rows = [
        line.split("\t")
        for line in command("normalize", "clusters", folder / "factored").splitlines()
    ]
    assert all(cluster.split("+")[0] == tag.split("|")[0] for cluster, tag, _, _ in rows)
    assert "NOUN|Case=Acc|Number=Sing" in [row[1] for row in rows]
    assert command("inflect", "--model", folder / "factored", stdin="zebra\tN;ACC;SG") == "zebru\n"
    with pytest.raises(InputError, match="plain: its target is not factored"):
        command("normalize", "clusters", folder / "plain")


def test_a_chooser_is_trained_from_raw_text(command, folder):
    options = "--epochs=1", "--out", folder / "chooser"
    command("train-chooser", folder / "factored", *options, stdin=(folder / "valid.cs").read_text())
    assert "NOUN|Case=Acc|Number=Sing" in Chooser.load(folder / "chooser").tags
    with pytest.raises(InputError, match="no word with several forms"):
        command("train-chooser", folder / "factored", *options, stdin="?\n")
