import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from benchmarks import marian
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.models.checkpoint import LoadedModel, load_codec, save_model
from fairseq_plugins.models.direction import set_direction
from fairseq_plugins.models.marian import TextFiles, export_model, import_model
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from neural_helpers import VARIANTS, annotated, factored, random_lines, random_model, word_codec

# Words that YAML would take for something else.
WORDS = 'a no null 1.0 ~ : "q" ž # - = \\ \'x 𝄞'
SOURCES = random_lines([1, 7, 3, 12], f"{WORDS} unseen")
TARGETS = random_lines([4, 1, 9, 6], f"{WORDS} unseen", seed=1)
STORED = Path(__file__).with_name("marian")
DEEP = "--enc-cell-depth 2 --dec-cell-base-depth 3"
NEMATUS = "--type nematus --enc-cell gru-nematus --dec-cell gru-nematus"
MARIAN_TYPES = {
    "s2s": "--type s2s",
    "s2s-deep-norm": f"--type s2s {DEEP} --layer-normalization --tied-embeddings-all",
    "amun-norm": "--type amun --layer-normalization",
    "nematus": NEMATUS,
    "nematus-deep-norm": f"{NEMATUS} {DEEP} --layer-normalization --tied-embeddings",
}
every_variant = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)


def our_scores(model):
    scored = Translator(model).score(zip(SOURCES, TARGETS, strict=True))
    return [entry.log_probability for entry in scored]


def write_text(folder):
    write_lines(folder / "source.txt", SOURCES)
    write_lines(folder / "target.txt", TARGETS)
    return folder / "source.txt", folder / "target.txt"


def exported(folder, variant):
    codec = word_codec(WORDS)
    save_model(folder / "ours.pt", random_model(codec, **variant), codec)
    export_model(folder / "ours.pt", folder)
    return folder / "ours.pt"


def imported(npz, folder, text=None):
    vocabularies = [folder / "source.yml", folder / "target.yml"]
    import_model(npz, vocabularies, ["en", "cs"], folder / "in.pt", text or TextFiles("none"))
    return folder / "in.pt"


def write_vocabularies(folder):
    numbers = {word: number for number, word in enumerate(["</s>", "<unk>", *WORDS.split()])}
    for side in ("source", "target"):
        (folder / f"{side}.yml").write_text(yaml.safe_dump(numbers, allow_unicode=True))


def train_with_marian(folder, options):
    write_vocabularies(folder)
    text = write_text(folder)
    size = "--dim-emb 6 --dim-rnn 5 --cpu-threads 1 --workspace 64"
    marian.train(folder, *text, f"{options} {size} --after 8u --learn-rate 0.05 --seed 1")
    return marian.score(folder, *text)


@every_variant
def test_export_then_import_keeps_every_score(tmp_path, variant):
    original = exported(tmp_path, variant)
    back = imported(tmp_path / "model.npz", tmp_path, TextFiles(like=original))
    assert our_scores(back) == pytest.approx(our_scores(original), abs=1e-5)
    assert load_codec(back).fingerprints == load_codec(original).fingerprints


@pytest.mark.peer
@every_variant
def test_marian_scores_our_models_as_we_do(tmp_path, variant):
    ours = our_scores(exported(tmp_path, variant))
    assert marian.score(tmp_path, *write_text(tmp_path)) == pytest.approx(ours, abs=1e-3)


@pytest.mark.peer
@pytest.mark.parametrize("options", MARIAN_TYPES.values(), ids=MARIAN_TYPES)
def test_we_score_marians_models_as_it_does(tmp_path, options):
    theirs = train_with_marian(tmp_path, options)
    assert our_scores(imported(tmp_path / "model.npz", tmp_path)) == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize("name", ["s2s-deep-norm", "nematus-deep-norm"])
def test_stored_models_of_marian_get_its_stored_scores(tmp_path, name):
    """The files come from `train_with_marian`, so the outside check also runs without Marian."""
    write_vocabularies(tmp_path)
    theirs = json.loads((STORED / "scores.json").read_text())[name]
    assert our_scores(imported(STORED / f"{name}.npz", tmp_path)) == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays: arrays.update(decoder_l2_cell1_U=np.zeros(3)), "also has decoder_l2_cell1"),
        (lambda arrays: arrays.pop("ff_state_W"), "lacks ff_state_W"),
        (lambda arrays: arrays.update(encoder_U=np.zeros((12, 48))), "encoder_U has the shape"),
        (
            lambda arrays: arrays.update(
                {"special:model.yml": np.frombuffer(b"right-left: true", np.int8)}
            ),
            "right to left",
        ),
    ],
)
def test_other_kinds_of_model_are_refused(tmp_path, change, message):
    exported(tmp_path, {})
    arrays = dict(np.load(tmp_path / "model.npz"))
    change(arrays)
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(InputError, match=message):
        imported(tmp_path / "model.npz", tmp_path)


@pytest.mark.parametrize(
    ("codec", "kind", "message"),
    [
        (word_codec(), "bahdanau", "only conditional GRU"),
        (word_codec(), "gated_lstm", "only conditional GRU"),
        (annotated(word_codec()), "gcn", "only conditional GRU"),
        (factored(word_codec()), "factored", "only conditional GRU"),
        (annotated(word_codec(), ["upos"]), "cgru", "source factors"),
        (word_codec(), "cgru", "right-to-left"),
    ],
)
def test_export_refuses_what_marian_cannot_hold(tmp_path, monkeypatch, codec, kind, message):
    model = random_model(codec, model=kind)
    set_direction(model, right_to_left=message == "right-to-left")
    monkeypatch.setattr(
        "fairseq_plugins.models.marian.load_model", lambda path: LoadedModel(path, model, codec)
    )
    with pytest.raises(InputError, match=message):
        export_model("model.pt", tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_wmt_style_model_reads_raw_text_through_its_codes_and_truecaser(tmp_path, morphmt, run):
    """Nematus's vocabularies name the special symbols differently, and outgrow the embeddings."""
    shutil.copy(STORED / "nematus-deep-norm.npz", tmp_path / "model.npz")
    words = ["eos", "UNK", "the", "ho@@", "use", "&apos;s", ".", *"ABCDEFGHIJKLMNOP"]
    (tmp_path / "vocab.json").write_text(json.dumps({word: n for n, word in enumerate(words)}))
    codes = ["#version: 0.2", "t h", "th e</w>", "h o", "u s", "us e</w>"]
    write_lines(tmp_path / "codes", codes)
    write_lines(tmp_path / "truecase", ["the (9/10) The (1)"])
    morphmt(
        *("import", tmp_path / "model.npz", "--vocabs", *[tmp_path / "vocab.json"] * 2),
        *("--bpe-codes", tmp_path / "codes", "--truecase", tmp_path / "truecase"),
        *("--src", "en", "--tgt", "cs", "--out", tmp_path / "model"),
    )
    assert morphmt("encode", tmp_path / "model", stdin="The house.\n").stdout == "the ho@@ use .\n"
    codec = load_codec(tmp_path / "model")
    assert codec.target.decode(codec.source.encode("The house.")) == "The house."
    assert "P" not in codec.source_dictionary
