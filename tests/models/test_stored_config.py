"""Opening a checkpoint runs nothing that it holds. Each payload would only make an empty file."""

import shutil
import sys
from argparse import Namespace
from collections import OrderedDict
from pathlib import Path

import pytest
import torch
from fairseq import checkpoint_utils, models, options, tasks
from fairseq_cli import generate, interactive, validate
from fairseq_cli import train as fairseq_train
from omegaconf import OmegaConf

from fairseq_plugins import USER_DIR
from fairseq_plugins.generators.language_scorer import LanguageScorer
from fairseq_plugins.generators.translator import translate
from fairseq_plugins.models.checkpoint import load_model, read_checkpoint
from fairseq_plugins.models.stored_config import (
    STOCK_LANGUAGE_MODELS,
    STOCK_MODELS,
    WITHOUT_FILES,
    check_config,
    options_of,
)
from fairseq_plugins.tasks.training import train
from fairseq_plugins.tasks.workarounds import make_config
from fairseq_plugins.text.errors import InputError
from training_helpers import SMALL, copy_task

ONE_UPDATE = ["--max-update", "1"]
DECODER = "--decoder-embed-dim 16 --decoder-layers 1"
BOTH = f"{DECODER} --encoder-embed-dim 16 --encoder-layers 1"
FFN = "--encoder-ffn-embed-dim 8 --decoder-ffn-embed-dim 8"
SIZES = {
    "bart_base": f"{BOTH} {FFN} --encoder-attention-heads 2 --decoder-attention-heads 2",
    "lightconv": f"{BOTH} {FFN} --encoder-kernel-size-list 3 --decoder-kernel-size-list 3",
    "lstm": f"{BOTH} --decoder-out-embed-dim 16",
    "transformer": f"{BOTH} {FFN}",
    "transformer_align": f"{BOTH} {FFN} --alignment-layer 0",
}
LANGUAGE_SIZES = {
    "lightconv_lm": f"{DECODER} --decoder-ffn-embed-dim 8 --decoder-kernel-size-list 3",
    "lstm_lm": f"{DECODER} --decoder-out-embed-dim 16",
    "transformer_lm": f"{DECODER} --decoder-ffn-embed-dim 8 --decoder-input-dim 16",
}
PLUGIN = ["--user-dir", USER_DIR, "--task", "morph_translation"]
FCONV = r"bad\.pt: its weights fit no architecture .* names 'fconv'"


def load(path):
    return torch.load(path, weights_only=False)


@pytest.fixture
def marker(tmp_path):
    return tmp_path / "marker"


@pytest.fixture
def payload(marker):
    return f"open({str(marker)!r}, 'w').close()"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = copy_task(tmp_path_factory.mktemp("data"))
    shutil.copy(folder / "dict.cs.txt", folder / "dict.txt")  # For fairseq's language models.
    return folder


@pytest.fixture(scope="module")
def trained(data):
    """The checkpoint of an architecture, after one update."""

    def checkpoint(arch):
        path = data.with_name(arch) / "checkpoint_last.pt"
        if not path.exists():
            sizes = SIZES[arch].split() if arch in SIZES else SMALL
            train(data, path.parent, arch, [*sizes, *ONE_UPDATE])
        return path

    return checkpoint


@pytest.fixture
def altered(trained, tmp_path):
    """A copy in which whole parts of `cfg` are replaced, and then some options of the model."""

    def alter(arch, cfg=(), model=(), name="bad.pt", **top):
        checkpoint = load(trained(arch)) | top
        checkpoint["cfg"].update(cfg)
        options_of(checkpoint["cfg"]["model"]).update(model)
        torch.save(checkpoint, tmp_path / name)
        return tmp_path / name

    return alter


@pytest.fixture
def fconv(altered, payload):
    return altered("cgru_tiny", {"model": {"_name": "fconv", "encoder_layers": payload}})


@pytest.fixture
def fairseq(monkeypatch, data):
    """Run one of fairseq's commands in this process."""

    def run(command, *flags):
        monkeypatch.setattr(sys, "argv", ["fairseq", str(data), *map(str, flags)])
        command.cli_main()

    return run


def stock_language_model(data, arch):
    return stock_checkpoint(data, f"--task language_modeling --arch {arch} {LANGUAGE_SIZES[arch]}")


def stock_checkpoint(data, flags):
    """An untrained one of a task of fairseq's, and that task."""
    args = options.parse_args_and_arch(options.get_training_parser(), [str(data), *flags.split()])
    cfg = make_config(args)
    task = tasks.setup_task(cfg.task)
    checkpoint = {
        "cfg": OmegaConf.to_container(cfg, resolve=True, enum_to_str=True),
        "model": task.build_model(cfg.model).state_dict(),
        "task_state": {},
        "optimizer_history": [{"lr_scheduler_state": {}}],
        "extra_state": {},
    }
    return checkpoint, task


def test_fairseq_would_run_the_payload(payload, marker, trained):
    cfg = OmegaConf.create({"_name": "fconv", "encoder_layers": payload})
    with pytest.raises(AttributeError):
        models.build_model(cfg, load_model(trained("cgru_tiny")).codec)
    assert marker.exists()


@pytest.mark.parametrize(
    "command",
    [
        "translate MODEL",
        "rescore MODEL --source TEXT",
        "export MODEL --out OUT",
        "average MODEL MODEL --out OUT",
    ],
)
def test_commands_refuse_an_unknown_architecture_by_name(command, morphmt, fconv, marker, data):
    files = {"MODEL": fconv, "TEXT": data.with_name("valid.en"), "OUT": fconv.with_name("out")}
    words = [files.get(word, word) for word in command.split()]
    result = morphmt(*words, stdin="0 ||| a ||| F= 0 ||| 0\n", fails=True)
    assert str(fconv) in result.stderr and "'fconv'" in result.stderr
    assert not marker.exists()


def test_a_language_model_is_checked_too(tmp_path, payload, marker):
    checkpoint = load(Path(__file__).with_name("language-model-1") / "checkpoint.pt")
    checkpoint["cfg"]["model"] = {"_name": "fconv", "encoder_layers": payload}
    torch.save(checkpoint, tmp_path / "bad.pt")
    with pytest.raises(InputError, match=FCONV):
        LanguageScorer(tmp_path / "bad.pt")
    assert not marker.exists()


@pytest.mark.parametrize("flag", ["--restore-file", "--finetune-from-model", "--init-encoder-from"])
def test_training_does_not_start_from_an_unknown_architecture(flag, fconv, marker, data, tmp_path):
    with pytest.raises(InputError, match=FCONV):
        train(data, tmp_path / "out", "cgru_tiny", [*SMALL, *ONE_UPDATE, flag, str(fconv)])
    assert not marker.exists()


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        (generate, [*PLUGIN, "--path"]),
        (interactive, [*PLUGIN, "--path"]),
        (validate, [*PLUGIN, "--batch-size", 8, "--path"]),
        (fairseq_train, [*PLUGIN, "--arch", "cgru_tiny", "--batch-size", 8, "--restore-file"]),
    ],
    ids=["generate", "interactive", "validate", "train"],
)
def test_fairseqs_commands_refuse_it_too(command, flags, fairseq, fconv, marker, monkeypatch):
    monkeypatch.chdir(fconv.parent)
    with pytest.raises(InputError, match=FCONV):
        fairseq(command, *flags, fconv)
    assert not marker.exists()


def test_the_file_that_fairseq_prefers_to_the_named_one_is_checked(fairseq, altered, fconv, marker):
    fconv.rename(fconv.with_name("good-shard0.pt"))
    with pytest.raises(InputError, match=r"good-shard0\.pt: .*'fconv'"):
        fairseq(generate, *PLUGIN, "--path", altered("cgru_tiny", name="good.pt"))
    assert not marker.exists()


def test_options_in_fairseqs_old_form_are_refused(fairseq, altered, payload, marker):
    old = Namespace(arch="fconv", task="morph_translation", encoder_layers=payload)
    with pytest.raises(InputError, match=r"bad\.pt: its options are in fairseq's old form"):
        fairseq(generate, *PLUGIN, "--path", altered("cgru_tiny", args=old))
    assert not marker.exists()


@pytest.mark.parametrize(
    ("arch", "place"),
    [
        ("lstm", "decoder_attention"),
        ("lightconv", "adaptive_softmax_cutoff"),
        ("transformer", "adaptive_softmax_cutoff"),
        ("transformer", "xformers_att_config"),
        ("transformer", "encoder_xformers_att_config"),
        ("transformer", "encoder.xformers_att_config"),
    ],
)
def test_code_in_a_known_architecture_is_refused(arch, place, altered, payload, marker):
    outer, _, name = place.rpartition(".")
    path = altered(arch, model={outer: {name: payload}} if outer else {name: payload})
    with pytest.raises(InputError, match=rf"bad\.pt: fairseq would run the option {place} "):
        load_model(path)
    assert not marker.exists()


def test_a_line_break_does_not_hide_an_option(altered, payload, marker):
    path = altered("transformer", model={"encoder_xformers_att_config\nx": payload})
    with pytest.raises(InputError, match=r"bad\.pt: .* is not the name of an option"):
        load_model(path)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"layer_norm": "${oc.env:HOME}"}, "'cfg.model.layer_norm' holds an interpolation"),
        ({"dropout": b"0"}, "'cfg.model.dropout' is not plain data"),
        ({"encoder": OrderedDict(layers=1)}, "'cfg.model.encoder' is not plain data"),
        ({"encoder": {"embed_path": "vectors"}}, "open the file .* encoder.embed_path"),
        ({"hidden_dim": "wide"}, "fit no architecture"),
    ],
    ids=["interpolation", "bytes", "other container", "nested path", "wrong type"],
)
def test_other_unsafe_options_are_refused_with_the_cause(model, cause, altered):
    with pytest.raises(InputError, match=rf"bad\.pt: .*{cause}"):
        load_model(altered("cgru_tiny", model=model))


def test_an_option_that_holds_itself_is_refused(altered):
    endless = []
    endless.append(endless)
    with pytest.raises(InputError, match=r"bad\.pt: damaged"):
        load_model(altered("cgru_tiny", model={"dropout": endless}))


@pytest.mark.parametrize("arch", [*SIZES, *LANGUAGE_SIZES])
def test_no_option_that_passes_the_check_is_evaluated_or_opened(
    arch, trained, data, payload, marker
):
    """This notices if another fairseq uses an option in one of those ways."""
    if arch in SIZES:
        checkpoint, task = load(trained(arch)), load_model(trained(arch)).codec
    else:
        checkpoint, task = stock_language_model(data, arch)
    own = options_of(checkpoint["cfg"]["model"])
    # A switch, such as --character-embeddings, may decide whether another option is read.
    switches = [{name: True} for name in ("adaptive_input", "character_embeddings") if name in own]
    switches.append({"criterion": "adaptive_loss"})
    built = 0
    for name in [name for name, value in own.items() if value is None or isinstance(value, str)]:
        for switch in [{}, *switches]:
            model = own | switch | {name: payload}
            try:
                check_config({"model": model}, STOCK_MODELS + STOCK_LANGUAGE_MODELS)
                models.build_model(Namespace(**model | WITHOUT_FILES), task)
                built += 1
            except Exception as error:
                assert not isinstance(error, OSError), name
            assert not marker.exists(), name
    assert built


def test_every_stock_model_that_is_allowed_is_tested():
    tested = {models.ARCH_MODEL_NAME_REGISTRY[arch] for arch in (*SIZES, *LANGUAGE_SIZES)}
    assert tested == {*STOCK_MODELS, *STOCK_LANGUAGE_MODELS}


@pytest.mark.parametrize("arch", SIZES)
def test_stock_architectures_still_train_and_translate(arch, trained, fairseq, capsys):
    assert len(translate([trained(arch), trained("cgru_tiny")], ["a b", "c"])) == 2
    flags = ["--gen-subset", "valid", "--beam", 1, "--max-len-b", 2]
    fairseq(generate, *PLUGIN, "--path", trained(arch), *flags)
    assert capsys.readouterr().out.count("\nD-") == 43


def test_pretrained_embeddings_are_not_read_again(data, fairseq, tmp_path, capsys):
    vectors = tmp_path / "vectors"
    vectors.write_text(f"1 16\na{' 0.5' * 16}\n")
    flags = f"--encoder-embed-path {vectors} --decoder-embed-path {vectors} --decoder-freeze-embed"
    train(data, tmp_path, "lstm", [*SIZES["lstm"].split(), *flags.split(), *ONE_UPDATE])
    vectors.unlink()
    path, model, codec = load_model(tmp_path)
    assert model.decoder.embed_tokens.weight[codec.target_dictionary.index("a")].eq(0.5).all()
    fairseq(validate, *PLUGIN, "--batch-size", 8, "--path", path)
    assert "nll_loss" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arch", "flags", "cause"),
    [
        ("fconv_iwslt_de_en", [], "no checkpoint of the architecture fconv_iwslt_de_en"),
        ("lstm", ["--adaptive-softmax-cutoff", "2*3"], "adaptive_softmax_cutoff as Python code"),
    ],
    ids=["architecture", "expression"],
)
def test_what_would_not_open_is_not_trained(arch, flags, cause, data, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(data, tmp_path, arch, [*flags, *ONE_UPDATE])
    assert not list(tmp_path.glob("*.pt"))


@pytest.mark.parametrize(
    ("kind", "stored", "named"),
    [
        ("criterion", {"_name": "ctc"}, "ctc"),
        ("criterion", {"_name": "cross_entropy", "criterion": "ctc"}, "ctc"),
        ("task", {"_name": "audio_pretraining"}, "audio_pretraining"),
        ("task", {"_name": "morph_translation", "task": "translation"}, "translation"),
    ],
    ids=["criterion", "criterion in the old key", "task", "task in the old key"],
)
def test_validation_builds_only_known_tasks_and_criterions(
    kind, stored, named, altered, fairseq, payload, marker
):
    path = altered("cgru_tiny", {kind: stored | {"wer_args": payload}})
    with pytest.raises(InputError, match=rf"bad\.pt: its {kind} is '{named}'"):
        fairseq(validate, *PLUGIN, "--batch-size", 8, "--path", path)
    assert not marker.exists()


def test_stored_paths_and_optimiser_options_are_not_used(
    altered, trained, fairseq, data, payload, marker, tmp_path, capsys
):
    (tmp_path / "foreign").mkdir()
    (tmp_path / "foreign" / "__init__.py").write_text(payload)
    cfg = load(trained("cgru_tiny"))["cfg"]
    cfg["common"]["user_dir"] = str(tmp_path / "foreign")
    cfg["optimizer"] |= {"_name": "adam", "adam_betas": payload}
    cfg["task"] |= dict.fromkeys(
        ("data", "init_encoder_from", "shortlist", "unk_dictionary"), str(tmp_path / "absent")
    )
    path = altered("cgru_tiny", cfg)
    assert translate(path, ["a b"]) == translate(trained("cgru_tiny"), ["a b"])
    resuming = [*SMALL, "--restore-file", str(path), "--max-update", "2"]
    train(data, tmp_path / "out", "cgru_tiny", resuming)
    fairseq(validate, *PLUGIN, "--batch-size", 8, "--path", path)
    assert "nll_loss" in capsys.readouterr().out
    assert not marker.exists()


def test_the_language_model_of_fusion_is_checked(
    trained, fairseq, data, payload, marker, tmp_path, capsys
):
    def fuse():
        torch.save(checkpoint, tmp_path / "lm.pt")
        flags = ["--gen-subset", "valid", "--max-len-b", 2, "--lm-path", tmp_path / "lm.pt"]
        fairseq(generate, *PLUGIN, "--path", trained("cgru_tiny"), *flags)

    checkpoint, _ = stock_language_model(data, "transformer_lm")
    fuse()
    assert capsys.readouterr().out.count("\nD-") == 43
    checkpoint["cfg"]["model"] |= {"character_embeddings": True, "character_filters": payload}
    with pytest.raises(InputError, match=r"lm\.pt: fairseq would run the option character_filters"):
        fuse()
    assert not marker.exists()


def test_other_tasks_keep_all_of_fairseqs_architectures(data, tmp_path):
    flags = "--arch fconv --encoder-layers [(8,3)]*2 --decoder-layers [(8,3)]*2 -s en -t cs"
    path = tmp_path / "fconv.pt"
    torch.save(stock_checkpoint(data, flags)[0], path)
    with pytest.raises(InputError, match="'fconv'"):
        read_checkpoint(path)
    [model], _, task = checkpoint_utils.load_model_ensemble_and_task([str(path)])
    [again], _ = checkpoint_utils.load_model_ensemble([str(path)], task=task)
    assert type(model).__name__ == type(again).__name__ == "FConvModel"
