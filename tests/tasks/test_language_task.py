import json
import logging
import math
import random
import shutil

import pytest
import torch
from fairseq_cli import train as fairseq_train  # noqa: F401  It sets up logging, before caplog.

from fairseq_plugins import USER_DIR
from fairseq_plugins.cli.main import build_parser
from fairseq_plugins.generators.language_scorer import LanguageScorer, score_sentences
from fairseq_plugins.generators.rescoring import neural_scorer
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.lm.query import LanguageModel
from fairseq_plugins.lm.train import train as train_ngrams
from fairseq_plugins.models.averaging import average
from fairseq_plugins.models.checkpoint import save_model
from fairseq_plugins.models.codec import pad_sequences
from fairseq_plugins.models.language_model import (
    ARCHITECTURES,
    ClassLanguageModel,
    ClassLanguageModelConfig,
)
from fairseq_plugins.models.vocabulary import EOS, UNK
from fairseq_plugins.tasks.language_preparing import prepare_text
from fairseq_plugins.tasks.language_training import train_language_model
from fairseq_plugins.tasks.prepared import PreparedText
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from neural_helpers import random_model, word_codec

WORDS = {"style": "none", "segmentation": "none", "classes": 4}
SUBJECTS = {"pes": "spí", "lev": "spí", "psi": "spějí", "lvi": "spějí"}


def sentences(count, seed):
    """The verb agrees with a subject that a trigram model cannot see."""
    rng = random.Random(seed)
    for subject in rng.choices(list(SUBJECTS), k=count):
        yield f"{subject} {rng.choice(['dnes', 'zas'])} ve dne {SUBJECTS[subject]}"


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    rare = [f"pes zas ve {name} spí" for name in ("tmě", "snu", "vodě", "<unk>")]
    write_lines(folder / "train.cs", [*sentences(800, 0), "", *rare])
    write_lines(folder / "valid.cs", sentences(43, 1))
    return folder


def fit(text, out, *flags, arch="class_lm_tiny", like=None, **options):
    options = {} if like else WORDS | options
    train_language_model(
        [text / "train.cs"], text / "valid.cs", "cs", out, arch, flags, like, **options
    )
    return out


@pytest.fixture(scope="module", params=[[], ["--right-to-left"]], ids=["forward", "backward"])
def trained(request, text, tmp_path_factory):
    """The checkpoint is copied away from its data."""
    out = fit(text, tmp_path_factory.mktemp("lm"), *request.param)
    alone = shutil.copy(out / "checkpoint_best.pt", tmp_path_factory.mktemp("alone"))
    assert LanguageScorer(alone).right_to_left == bool(request.param)
    return alone


def test_it_learns_agreement_that_a_trigram_model_cannot(trained, tmp_path):
    valid = list(sentences(43, 1))
    train_ngrams(sentences(800, 0), tmp_path / "lm.arpa", use_lmplz=False)
    trigram = LanguageModel(tmp_path / "lm.arpa").perplexity(map(str.split, valid))
    scorer = LanguageScorer(trained)
    result, ideal = scorer.perplexity(valid), 8 ** (1 / 6)
    assert result.tokens == trigram.tokens
    assert 0.97 * ideal < result.perplexity < 1.03 * ideal < trigram.perplexity
    good, bad = scorer.log_probabilities(["psi zas ve dne spějí", "psi zas ve dne spí"])
    assert good > bad + 3


def test_the_scorer_agrees_with_the_dev_loss_of_training(trained):
    bits = torch.load(trained, weights_only=True)["extra_state"]["val_loss"]
    perplexity = LanguageScorer(trained).perplexity(sentences(43, 1)).perplexity
    assert math.log2(perplexity) == pytest.approx(bits, abs=0.001)


def test_scores_do_not_depend_on_the_batch(trained):
    lines = ["pes", "", "pes zas", "pes", "lev lev lev </s> lev", *sentences(9, 2), "zas"]
    alone, together = (list(LanguageScorer(trained, batch_size=n).scores(lines)) for n in (1, 50))
    assert [length for _, length in together] == [len(line.split()) + 1 for line in lines]
    assert sum(together, ()) == pytest.approx(sum(alone, ()), abs=1e-4)


def test_a_gpus_steps_avoid_cudnn_and_score_alike(trained, monkeypatch):
    scorer, lines = LanguageScorer(trained, "cpu"), list(sentences(9, 2))
    expected = list(scorer.log_probabilities(lines))
    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    monkeypatch.setattr(torch.nn.LSTM, "forward", None)
    assert list(scorer.log_probabilities(lines)) == pytest.approx(expected, abs=1e-5)


def test_unknown_words_are_not_cheap(trained):
    scorer = LanguageScorer(trained)
    known, short, long = scorer.log_probabilities(
        f"pes zas ve {word} spí" for word in ("dne", "e", "dnedne")
    )
    assert known - 5 > short > long
    result = scorer.perplexity(["pes zas ve tmě spí"])
    assert result.unknown == 1 and result.perplexity > 3 * result.perplexity_of_known


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_shared_prefixes_give_trainings_scores_and_every_weight_learns(arch, text, tmp_path):
    prepare_text([text / "train.cs"], None, "cs", tmp_path, **WORDS)
    codec, rng = PreparedText(tmp_path).codec, random.Random(0)
    model = ClassLanguageModel(ClassLanguageModelConfig(**ARCHITECTURES[arch]), codec).eval()
    tokens = range(UNK, len(codec.dictionary))
    batch = [[*rng.choices(tokens[: 2 + n], k=n % 7), EOS] for n in range(60)]
    expected = model(pad_sequences([[EOS, *own[:-1]] for own in batch]), pad_sequences(batch))
    found = [value for scores in score_sentences(model, batch) for value in scores]
    assert found == pytest.approx(expected.tolist(), abs=1e-5)
    expected.sum().backward()
    idle = [name for name, weight in model.named_parameters() if not weight.grad.any()]
    assert idle == []


def test_fairseq_train_trains_it_from_raw_text_in_subwords(toy_data, tmp_path, run, capsys):
    def morphmt(*words):
        args = build_parser(words[0]).parse_args(map(str, words))
        args.run(args)
        return capsys.readouterr().out

    valid, data = toy_data / "valid.cs", tmp_path / "bin"
    morphmt("lm", "prepare", valid, "--valid", valid, "--lang", "cs", "--out", data)
    flags = "--task morph_language_model --arch class_lm_tiny --right-to-left --optimizer adam"
    flags += " --lr 0.01 --batch-size 50 --max-epoch 2 --num-workers 0"
    run("fairseq-train", data, "--user-dir", USER_DIR, "--save-dir", tmp_path, *flags.split())
    summary = json.loads(morphmt("lm", "perplexity", tmp_path, valid))
    bits = torch.load(tmp_path / "checkpoint_best.pt")["extra_state"]["val_loss"]
    assert math.log2(summary["perplexity"]) == pytest.approx(bits, abs=0.001)
    total = sum(map(float, morphmt("lm", "score", tmp_path, valid).split()))
    assert 10 ** (-total / summary["tokens"]) == pytest.approx(summary["perplexity"])


def test_the_papers_model_resumes_averages_and_is_fine_tuned(text, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    out, first, tuned = tmp_path / "lm", tmp_path / "first.pt", tmp_path / "tuned"
    fit(text, out, "--max-update", "1", arch="abumatran_lm")
    shutil.copy(out / "checkpoint_last.pt", first)
    fit(text, out, "--max-update", "2", arch="abumatran_lm")
    assert "is up to date" in caplog.text and "@ 1 updates)" in caplog.text
    average([first, out / "checkpoint_last.pt"], tmp_path / "mean.pt")
    flags = ("--max-update", "2", "--finetune-from-model", tmp_path / "mean.pt")
    fit(text, tuned, *flags, arch="abumatran_lm", like=out)
    valid = list(sentences(43, 1))
    scores = [LanguageScorer(m).perplexity(valid) for m in (first, tmp_path / "mean.pt", tuned)]
    assert scores == sorted(scores, reverse=True)
    with pytest.raises(InputError, match="different vocabularies or classes"):
        fit(text, tmp_path / "other", *flags, arch="abumatran_lm", classes=3)


def test_batches_lose_no_sentence(text, tmp_path):
    prepare_text([text / "valid.cs"], None, "cs", tmp_path, **WORDS)
    dataset = PreparedText(tmp_path).dataset("train")
    batches = dataset.batch_by_size(
        dataset.ordered_indices(), max_sentences=16, required_batch_size_multiple=8
    )
    assert sorted(index for batch in batches for index in batch) == list(range(43))


def test_as_a_scorer_it_gives_each_text_of_each_list_its_probability(trained):
    one, two = sentences(2, 3)
    first, second = map(pytest.approx, LanguageScorer(trained).scores([one, two]))
    assert neural_scorer(trained, raw=True)([], [[one, two], [one]]) == [[first, second], [first]]


def test_each_kind_of_model_is_refused_where_the_other_is_needed(trained, tmp_path):
    with pytest.raises(InputError, match="is a language model"):
        Translator(trained)
    save_model(tmp_path / "mt.pt", random_model(word_codec()), word_codec())
    with pytest.raises(InputError, match="mt.pt: not a language model"):
        LanguageScorer(tmp_path / "mt.pt")
    checkpoint = torch.load(trained)
    checkpoint["task_state"]["language_codec"]["version"] = 99
    torch.save(checkpoint, tmp_path / "future.pt")
    with pytest.raises(InputError, match="future.pt: format version 99"):
        LanguageScorer(tmp_path / "future.pt")
    with pytest.raises(InputError, match="line 2: cannot score more than 10,000"):
        list(LanguageScorer(trained).scores(["pes", "pes " * 10_001]))


def test_faults_in_preparing_are_refused(text, tmp_path):
    good, out = [text / "train.cs"], tmp_path / "bin"
    write_lines(tmp_path / "blank.cs", ["", " "])
    for files, folder, options, message in [
        (good, text, {}, "it holds train.cs"),
        (["-"], out, {}, "give a file"),
        ([tmp_path / "blank.cs"], out, {}, "blank.cs: there is no text"),
        (good, out, {"classes": 0}, "number of classes"),
        (good, out, {"segmentation": "morfs"}, "morph"),
        (good, out, {"like": "model", "classes": 3}, "give no others"),
    ]:
        with pytest.raises(InputError, match=message):
            prepare_text(files, None, "cs", folder, **options)
    with pytest.raises(InputError, match="class_lm_small"):
        fit(text, out, arch="cgru_small")
    assert not out.exists()
