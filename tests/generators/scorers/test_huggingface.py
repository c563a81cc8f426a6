import json
import math
import shutil
import sys
from functools import cache

import numpy as np
import pytest
import torch

import pretrained_helpers as helpers
from fairseq_plugins.cli.main import parse_arguments
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.nk_best import NkBestTranslator
from fairseq_plugins.generators.scorers.huggingface.halving import halve_pair
from fairseq_plugins.generators.scorers.huggingface.pretrained import Pretrained
from fairseq_plugins.generators.scorers.huggingface.tokens import Tokens
from fairseq_plugins.generators.scorers.registry import load_scorer
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.models.checkpoint import save_model
from fairseq_plugins.reranking.nbest import parse_nbest
from fairseq_plugins.text.errors import InputError
from neural_helpers import random_lines, random_model, word_codec

SOURCES = ["A dog runs home.", "The cat sleeps."]
LISTS = [["Pes běží domů.", "Pes", "Pes běží domů!"], ["Kočka spí, a pes ne!", "Pes", "Kočka spí"]]
PAIRS = [(source, text) for source, own in zip(SOURCES, LISTS, strict=True) for text in own]
TEXTS = [text for _, text in PAIRS]
KINDS = ["xlm-roberta", "gpt2", "marian", "encoder"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrained")
    return cache(lambda kind: helpers.save_tiny_model(kind, folder / kind))


def scores_of(model, sources=SOURCES, lists=LISTS, **options):
    return np.concatenate(load_scorer(model, device="cpu", **options)(sources, lists))


def close(expected, tolerance=1e-3):
    return pytest.approx(np.array(list(expected)), abs=tolerance)


def changed(folder, copy, **settings):
    config = shutil.copytree(folder, copy) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | settings))
    return copy


@pytest.mark.parametrize("kind", ["xlm-roberta", "bert", "distilbert"])
def test_a_masked_model_predicts_every_sixth_token_at_once(tiny, kind):
    expected = list(helpers.plain_masked(tiny(kind), TEXTS))
    assert scores_of(tiny(kind), precision="fp32") == close(expected)
    assert scores_of(tiny(kind)) == close(expected, 0.02)


def test_a_causal_model_scores_the_text_and_its_end(tiny):
    expected = list(helpers.plain_causal(tiny("gpt2"), TEXTS))
    assert scores_of(f"hf:{tiny('gpt2')}") == close(expected)


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        ("marian", {}),
        ("marian-multi", {"prefix": ">>ces<< "}),
        ("t5", {"prefix": "cs. "}),
        ("m2m", {"codes": ("en", "cs")}),
        ("nllb", {"codes": ("eng_Latn", "ces_Latn")}),
        ("mbart", {"codes": ("en_XX", "cs_CZ")}),
    ],
)
def test_a_translation_model_is_told_its_languages(tiny, kind, given):
    expected = helpers.plain_translation(tiny(kind), PAIRS, **given)
    assert scores_of(tiny(kind), lang="cs") == close(expected)


def test_the_source_may_be_of_another_language(tiny):
    expected = helpers.plain_translation(tiny("nllb"), PAIRS, codes=("lvs_Latn", "zho_Hant"))
    assert scores_of(tiny("nllb"), source_lang="lv", lang="zho_Hant") == close(expected)


@pytest.mark.parametrize(
    ("kind", "lang", "message"),
    [
        ("t5", None, "give --lang: cs, de"),
        ("t5", "fi", "no code for the language fi; it has cs, de"),
        ("nllb", "zh", "one of zho_Hans, zho_Hant"),
        ("classifier", None, "cannot score with a BertForSequenceClassification"),
    ],
)
def test_a_model_that_cannot_do_it_is_refused(tiny, kind, lang, message):
    with pytest.raises(InputError, match=message):
        load_scorer(tiny(kind), lang=lang)


def test_an_encoder_is_pooled_as_its_files_say(tiny, tmp_path):
    assert scores_of(tiny("encoder")) == close(helpers.plain_cosines(tiny("encoder"), PAIRS))
    folder, dense = changed(tiny("encoder"), tmp_path / "copy"), torch.nn.Linear(16, 5)
    helpers.save_modules(folder, {"pooling_mode_cls_token": True}, dense.requires_grad_(False))
    expected = helpers.plain_cosines(folder, PAIRS, lambda states: dense(states[0]).tanh())
    assert scores_of(folder) == close(expected)
    helpers.save_modules(folder, {"pooling_mode": "max"})
    assert scores_of(folder) == close(helpers.plain_cosines(folder, PAIRS, lambda s: s.amax(0)))


@pytest.mark.parametrize("kind", KINDS)
def test_scores_do_not_depend_on_the_batch_or_the_threads(tiny, kind, two_threads):
    lists = [[*own, own[0][1:], "", " "] for own in LISTS]
    alone = scores_of(tiny(kind), lists=lists, batch_size=1)
    assert scores_of(tiny(kind), lists=lists) == close(alone, 5e-3)
    assert np.isfinite(alone).all() and (alone[:, 1] >= 1).all()
    assert kind == "encoder" or (alone[:, 0] < -1).all()


@pytest.mark.parametrize("kind", KINDS)
def test_every_part_of_a_long_line_counts(tiny, kind):
    line = "Pes běží domů. " * 9
    texts = [line, "Kočka. " + line, line + "Kočka.", line + "Kočka!", "ů" * 120, "ů" * 120 + "!"]
    scores = scores_of(tiny(kind), ["A dog runs home. " * 9], [texts])
    assert len(set(scores[:, 0])) == len(scores)
    assert kind == "encoder" or (scores[:, 1] > 100).all()


def test_a_long_line_is_cut_after_its_sentences(tiny):
    sentences = ["Kočka spí, a pes běží domů.", "Pes běží domů, a spí!"]
    whole, *parts = scores_of(tiny("xlm-roberta"), [], [[" ".join(sentences), *sentences]])
    assert whole == pytest.approx(sum(parts), abs=1e-2)
    pair = ("Mr. Smith has a dog. It runs home now.", "Pan Smith má psa. Běží domů.")
    assert halve_pair(pair, ("en", "cs"))[1] == ("It runs home now.", "Běží domů.")


@pytest.mark.parametrize("kind", ["xlm-roberta", "bert", "gpt2", "t5", "marian", "nllb"])
def test_text_that_looks_like_a_special_token_stays_text(tiny, kind):
    tokenizer = Pretrained(str(tiny(kind))).tokenizer()
    special = tokenizer.all_special_tokens[:8]
    for text, tokens in zip(special, Tokens(tokenizer, 99).encode(special), strict=True):
        assert len(tokens) > 2, text
        assert {*tokens} & {*tokenizer.all_special_ids} <= {tokenizer.unk_token_id}


@pytest.mark.parametrize("precision", ["int8", "bf16"])
@pytest.mark.parametrize("kind", ["gpt2", "t5"])
def test_lower_precision_gives_nearly_the_same(tiny, kind, precision):
    exact, rough = (scores_of(tiny(kind), lang="cs", precision=own) for own in ("fp32", precision))
    assert rough == pytest.approx(exact, rel=0.03)
    assert (rough != exact).any()


@pytest.mark.parametrize(
    ("name", "message"),
    [("config.json", "its configuration"), ("model.safetensors", "its weights")]
    + [("tokenizer.json", "its tokeniser")],
)
def test_a_damaged_or_missing_file_is_named(tiny, tmp_path, name, message):
    folder = changed(tiny("xlm-roberta"), tmp_path / "copy")
    (folder / name).write_text("{")
    with pytest.raises(InputError, match=f"hf:.*copy: cannot read {message}"):
        load_scorer(folder)
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"{message}|no config.json"):
        load_scorer(f"hf:{folder}")


def test_missing_weights_are_not_made_up(tiny, tmp_path):
    with pytest.raises(InputError, match="its weights lack cls"):
        load_scorer(changed(tiny("classifier"), tmp_path / "a", architectures=["BertForMaskedLM"]))


def test_a_models_own_code_is_never_run(tiny, tmp_path):
    trace, classes = tmp_path / "ran", {"AutoConfig": "own.A", "AutoModelForCausalLM": "own.B"}
    known = changed(tiny("gpt2"), tmp_path / "a", auto_map=classes, attn_implementation="no/such")
    unknown = changed(known, tmp_path / "b", model_type="own")
    for folder in (known, unknown):
        (folder / "own.py").write_text(f"open({str(trace)!r}, 'w')")
    assert scores_of(known) == close(scores_of(tiny("gpt2")))
    with pytest.raises(InputError, match="own code is never run"):
        load_scorer(unknown)

    class Toucher:
        def __reduce__(self):
            return open, (str(trace), "w")

    (known / "model.safetensors").unlink()
    torch.save({"weight": Toucher()}, known / "pytorch_model.bin")
    with pytest.raises(InputError, match="cannot read its weights"):
        load_scorer(known)
    assert not trace.exists()


def test_an_unknown_name_and_a_missing_library_are_explained(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for name in ("nobody/nothing", "./no/such/folder"):
        with pytest.raises(InputError, match="there is no such folder, and no such model"):
            load_scorer(f"hf:{name}")
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r'pip install "\.\[huggingface\]"'):
        load_scorer("hf:nobody/nothing")


def test_rescore_prints_the_lists_and_nothing_else(morphmt, tiny):
    result = morphmt("rescore", f"hf:{tiny('bert')}", stdin="0 ||| Pes spí. ||| a= 1 ||| 1\n")
    [[entry]], [(total, count)] = (
        parse_nbest(result.stdout.splitlines()),
        helpers.plain_masked(tiny("bert"), ["Pes spí."]),
    )
    expected = {"a": 1, "bert": total, "bert_normalised": total / count}
    assert entry.features == pytest.approx(expected, abs=0.02)
    assert not result.stderr


def test_rerank_adds_a_cosine_with_the_source(tiny, tmp_path, capsys):
    (lists := tmp_path / "lists").write_text("0 ||| Pes ||| a= 1 ||| 1\n")
    (source := tmp_path / "source").write_text("A dog\n")
    command = ["rerank", "add-feature", str(lists), "--name", "b", "--scorer", str(tiny("encoder"))]
    with pytest.raises(InputError, match="needs --source"):
        (args := parse_arguments(command)).run(args)
    (args := parse_arguments([*command, "--source", str(source)])).run(args)
    [[entry]] = parse_nbest(capsys.readouterr().out.splitlines())
    [(cosine, _)] = helpers.plain_cosines(tiny("encoder"), [("A dog", "Pes")])
    assert entry.features == pytest.approx({"a": 1, "b": cosine}, abs=1e-3)


def test_any_kind_rescores_a_beam_as_if_all_of_it_were_scored(tiny, tmp_path):
    codec, lines = word_codec("a b c d e f g h", "pes a ne spí"), random_lines([4, 2, 3])
    save_model(path := tmp_path / "model.pt", random_model(codec), codec)
    search = {"beam": 12, "max_length_ratio": 0, "max_length_extra": 4}
    models = [tiny("encoder"), tiny("gpt2")]
    found = NkBestTranslator(path, models, SearchConfig(**search), rescorer_weight=0.8)
    beams = Translator(path, SearchConfig(nbest=12, **search)).search(lines)
    scorers = list(map(load_scorer, models))
    for line, [best], beam in zip(lines, found.search(lines), beams, strict=True):
        scores = [scorer([line], [[entry.text for entry in beam]])[0] for scorer in scorers]
        totals = [
            0.2 * entry.score + 0.4 * (cosine - 1 + total / count)
            for entry, (cosine, _), (total, count) in zip(beam, *scores, strict=True)
        ]
        assert best.score == pytest.approx(max(totals), abs=1e-3)


@pytest.mark.peer
@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("FacebookAI/xlm-roberta-base", helpers.plain_masked),
        ("google-bert/bert-base-multilingual-cased", helpers.plain_masked),
        ("distilbert/distilgpt2", helpers.plain_causal),
    ],
)
def test_published_language_models(name, plain):
    assert scores_of(f"hf:{name}") == close(plain(name, TEXTS), 0.1)


@pytest.mark.peer
def test_a_published_translation_model():
    name, texts = "google-t5/t5-small", ["Ein Hund läuft nach Hause.", "Die Katze schläft."]
    pairs = [(SOURCES[0], text) for text in texts]
    scores = scores_of(f"hf:{name}", SOURCES[:1], [texts], lang="de")
    assert scores == close(helpers.plain_translation(name, pairs, "translate English to German: "))
    assert scores[0, 0] > scores[1, 0] + math.log(1000)


@pytest.mark.peer
def test_a_published_encoder():
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    scores = scores_of(f"hf:{name}")
    assert scores == close(helpers.plain_cosines(name, PAIRS))
    assert scores[0, 0] > scores[1, 0] and scores[5, 0] > scores[4, 0]
