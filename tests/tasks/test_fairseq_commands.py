"""The plugin under fairseq's own commands."""

import re

import pytest
import torch
from fairseq import checkpoint_utils
from fairseq.data import encoders
from omegaconf import OmegaConf

from fairseq_plugins import USER_DIR
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.generators.translator import Translator, translate
from fairseq_plugins.models.marian import TextFiles, export_model, import_model
from fairseq_plugins.tasks.preparing import prepare
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines
from fairseq_plugins.text.segmentation import learn_segmentation, save_segmentation

PLUGIN = ("--user-dir", USER_DIR, "--task", "morph_translation")


@pytest.fixture(scope="module")
def model(quickstart):
    return quickstart / "model" / "checkpoint_best.pt"


@pytest.fixture(scope="module")
def raw(quickstart, tmp_path_factory):
    """43 pairs in each split: not a multiple of fairseq's default batch multiple."""
    folder = tmp_path_factory.mktemp("raw")
    for lang in ("en", "cs"):
        lines = list(read_lines(quickstart / "data" / f"valid.{lang}"))[:43]
        for split in ("train", "valid", "test"):
            write_lines(folder / f"{split}.{lang}", lines)
    return folder


@pytest.fixture(scope="module")
def data(raw, model):
    prepare(raw, "en", "cs", raw / "bin", like=model)
    return raw / "bin"


def printed(result, kind):
    """The last field of fairseq's lines of one kind, in the order of the input."""
    rows = re.findall(rf"^{kind}-(\d+)\t(?:.*\t)?(.*)$", result.stdout, re.MULTILINE)
    return [text for _, text in sorted(rows, key=lambda row: int(row[0]))]


def test_generate_gives_every_sentence_as_translate_does(run, raw, data, model):
    options = ("--path", model, "--print-alignment", "--scoring", "morph_chrf")
    result = run("fairseq-generate", data, *PLUGIN, *options)
    expected = translate(model, read_lines(raw / "test.en"))
    assert printed(result, "D") == expected
    links = [len(line.split()) for line in printed(result, "A")]
    assert links == [len(line.split()) for line in printed(result, "H")]
    score = make_metric("chrf").corpus_score(expected, [[r] for r in read_lines(raw / "test.cs")])
    assert f"= {score:.2f}" in result.stdout.splitlines()[-1]


def test_score_reference_runs_on_an_imported_model(run, raw, data, model, tmp_path):
    export_model(model, tmp_path)
    vocabularies = [tmp_path / "source.yml", tmp_path / "target.yml"]
    copy = tmp_path / "copy.pt"
    import_model(tmp_path / "model.npz", vocabularies, ["en", "cs"], copy, TextFiles(like=model))
    result = run("fairseq-generate", data, *PLUGIN, "--path", copy, "--score-reference")
    bits = [sum(map(float, line.split())) for line in printed(result, "P")]
    pairs = zip(read_lines(raw / "test.en"), read_lines(raw / "test.cs"), strict=True)
    expected = [entry.log_probability / 0.693147 for entry in Translator(model).score(pairs)]
    assert bits == pytest.approx(expected, abs=0.01)


def test_sampling_goes_to_fairseqs_own_search(run, data, model):
    options = ("--sampling", "--beam", "3", "--nbest", "3", "--temperature", "3")
    samples = printed(run("fairseq-generate", data, *PLUGIN, "--path", model, *options), "D")
    assert len(samples) == 3 * 43
    assert len(set(samples)) > 100


def test_interactive_reads_raw_text_and_answers_every_line(run, raw, data, model):
    lines = [*list(read_lines(raw / "test.en"))[:6], ""]
    options = ("--path", model, "--buffer-size", "16", "--batch-size", "16")
    stdin = "".join(f"{line}\n" for line in lines)
    result = run("fairseq-interactive", data, *PLUGIN, *options, stdin=stdin)
    assert printed(result, "D") == translate(model, lines)


def test_generate_refuses_data_of_another_vocabulary(run, raw, model, tmp_path):
    prepare(raw, "en", "cs", tmp_path / "other")
    result = run("fairseq-generate", tmp_path / "other", *PLUGIN, "--path", model, fails=True)
    assert "prepare --like" in result.stderr


def test_fairseq_train_writes_a_whole_model_with_stock_parts(run, raw, tmp_path):
    prepare(raw, "en", "cs", tmp_path / "bin")
    flags = (
        "--arch cgru_deep_tiny --optimizer adam --lr 0.001 --max-tokens 2000 --max-epoch 1 "
        "--criterion label_smoothed_cross_entropy --best-checkpoint-metric bleu"
    )
    command = ("fairseq-train", tmp_path / "bin", *PLUGIN, *flags.split(), "--save-dir", tmp_path)
    assert "add --maximize-best" in run(*command, fails=True).stderr
    log = run(*command, "--maximize-best-checkpoint-metric").stdout
    assert log.count(" | bsz 21.5 | ") == 2  # 40 and 3 sentences, in training and in validation
    (tmp_path / "bin").rename(tmp_path / "gone")
    checkpoint = tmp_path / "checkpoint_best.pt"
    assert not torch.serialization.get_unsafe_globals_in_checkpoint(checkpoint)
    assert translate(checkpoint, ["A dog."]) != [""]
    _, _, task = checkpoint_utils.load_model_ensemble_and_task([str(checkpoint)])
    assert task.codec.languages == ("en", "cs")


def test_tokeniser_and_segmenter_are_registered(tmp_path):
    tokenizer = encoders.build_tokenizer(
        OmegaConf.create({"_name": "morph", "tokenizer_lang": "fi"})
    )
    assert tokenizer.encode("EU:n jäsenet.") == "EU:n jäsenet ."
    assert tokenizer.decode("EU:n jäsenet .") == "EU:n jäsenet."
    save_segmentation(learn_segmentation(["talossa talo"], "fi", size=8), tmp_path / "seg")
    options = {"_name": "morph", "segmentation_file": str(tmp_path / "seg")}
    segmenter = encoders.build_bpe(OmegaConf.create(options))
    assert len(segmenter.encode("talossa").split()) > 1
    assert segmenter.decode(segmenter.encode("talossa talo")) == "talossa talo"
