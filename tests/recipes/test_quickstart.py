from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.generators.translator import translate
from fairseq_plugins.tasks.training import train
from fairseq_plugins.text.lines import read_lines


def bleu(hypotheses, work):
    references = [[line] for line in read_lines(work / "data" / "test.cs")]
    return make_metric("bleu").corpus_score(list(hypotheses), references)


def test_the_quickstart_learns_the_toy_language_and_prints_its_score(quickstart):
    score = bleu(read_lines(quickstart / "outputs" / "cgru_tiny.cs"), quickstart)
    assert score > 80
    assert f"{score:.2f}" in (quickstart / "printed.txt").read_text()


def test_deep_transition_learns_it_too(quickstart, tmp_path):
    train(quickstart / "bin", tmp_path, "cgru_deep_tiny", ["--max-epoch", "5"])
    assert bleu(translate(tmp_path, read_lines(quickstart / "data" / "test.en")), quickstart) > 60
