from itertools import product

import numpy as np
import pytest
import torch

from fairseq_plugins.corpus.dictionary import read_dictionary
from fairseq_plugins.generators.beam_search import Path, SearchConfig
from fairseq_plugins.generators.translator import Translator, translate
from fairseq_plugins.generators.unknown_words import UnknownWords, keep_most_names
from fairseq_plugins.models.checkpoint import save_model
from fairseq_plugins.models.codec import Codec, Side
from fairseq_plugins.models.vocabulary import EOS, UNK, make_dictionary
from fairseq_plugins.text.cutters import ListCutter
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.morphs import MorphSegmenter
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.segmenters import SentencePieceSegmenter
from neural_helpers import random_model, word_codec

CODEC = word_codec("I see visited is cold .", "jsem je .")
DICTIONARY = {"Bill": "účet", "cold": "zima"}


def replaced(line, attention, method="names", dictionary=None, codec=CODEC):
    """One unknown word for each row of attention."""
    weights = None if attention is None else torch.tensor([*attention, attention[0]])
    path = Path([*[UNK] * len(attention or [0]), EOS], [], weights)
    pieces = UnknownWords(method, dictionary or {}).pieces(path, codec.read(line), codec)
    return codec.target.pipeline.decode(pieces)


@pytest.mark.parametrize("method", ["copy", "names"])
def test_the_word_is_copied_from_the_text_also_when_no_vocabulary_has_it(method):
    assert replaced("I visited Žďár", [[0.1, 0.1, 0.7, 0.1]], method) == "Žďár"
    assert replaced("Jyväskylä is cold", [[0.7, 0.1, 0.1, 0.1]], method) == "Jyväskylä"


@pytest.mark.parametrize("attention", [[0.05, 0.3, 0.05, 0.6], [0.05, 0.1, 0.6, 0.25]])
def test_neither_the_end_symbol_nor_a_full_stop_is_copied(attention):
    assert replaced("see Cēsis .", [attention], "copy") == "Cēsis"


@pytest.mark.parametrize("method", ["copy", "names"])
@pytest.mark.parametrize("mark", ["!", "☃", "&quot;"], ids=["mark", "sign", "escaped"])
def test_an_unseen_mark_is_not_copied_in_place_of_a_name(method, mark):
    assert replaced(f"see Tukums {mark}", [[0.05, 0.1, 0.8, 0.05]], method) == "Tukums"


def test_a_sign_is_copied_if_the_source_has_no_word():
    assert replaced("☃ .", [[0.7, 0.2, 0.1]]) == "☃"


@pytest.mark.parametrize(
    ("method", "dictionary", "expected"),
    [
        ("none", None, "<unk> <unk> <unk>"),
        ("copy", None, "Bill is cold"),
        ("dictionary", DICTIONARY, "účet is zima"),
        ("lowercase", DICTIONARY, "Bill is zima"),
        ("names", DICTIONARY, "Bill is zima"),
    ],
)
def test_each_method_translates_the_words_that_it_should(method, dictionary, expected):
    assert replaced("Bill is cold", np.eye(4)[:3].tolist(), method, dictionary) == expected


def test_two_names_are_both_kept_where_attention_prefers_one():
    attention = [[0.5, 0.4, 0.1], [0.5, 0.45, 0.05]]
    assert replaced("Ann Lee", attention, "copy") == "Ann Ann"
    assert replaced("Ann Lee", attention, "names") == "Ann Lee"


def test_a_source_in_pieces_gives_its_whole_word():
    segmenter = SentencePieceSegmenter.learn([["see", "sis"]], 20)
    source = Side(Pipeline("en", "none", None, segmenter), make_dictionary(segmenter.pieces))
    codec = Codec(source, CODEC.target)
    size = len(codec.read("see Cēsis").tokens)
    assert size > 3
    assert replaced("see Cēsis", [[0.3, *[0.2] * (size - 1)]], "copy", codec=codec) == "Cēsis"


@pytest.mark.parametrize(
    ("word", "ending", "expected"),
    [
        ("raincoat", [], "sadetakkia"),
        ("raincoat", ["←ni"], "sadetakkini"),
        ("raincoat", ["sade→", "←ni"], "sadetakkia sadeni"),
        ("Mary", ["←ni"], "Maryni"),
    ],
)
def test_an_ending_that_the_model_writes_replaces_the_dictionarys(word, ending, expected):
    segmenter = MorphSegmenter(ListCutter(["sade takki a", "Ma ry"]))
    target = Side(Pipeline("fi", "none", None, segmenter), make_dictionary(["sade→", "←a", "←ni"]))
    codec, path = Codec(CODEC.source, target), Path([UNK, *target.tokens(ending)], [], None)
    replacing = UnknownWords("names", {"raincoat": "sadetakkia"})
    assert target.pipeline.decode(replacing.pieces(path, codec.read(word), codec)) == expected


def test_a_model_without_attention_copies_too():
    assert replaced("Jyväskylä is cold", None, "copy") == "Jyväskylä"


def test_options_that_would_do_nothing_are_refused():
    with pytest.raises(InputError, match="needs --unk-dictionary"):
        UnknownWords("lowercase")
    with pytest.raises(InputError, match="uses no dictionary"):
        UnknownWords("copy", DICTIONARY)


@pytest.mark.parametrize("seed", range(200))
def test_the_choice_of_names_is_that_of_brute_force(seed):
    random = np.random.default_rng(seed)
    words = list(random.choice(["Ann", "Bob", "Cy", "Di", "and", "saw"], random.integers(1, 9)))
    attention = random.dirichlet(np.full(len(words), 0.8), random.integers(1, 5))
    written = ["Di"] if seed % 2 else []

    def value(choice):
        names = {index for index in choice if words[index].istitle()}
        new = sum(words[index] not in written for index in names)
        return new, sum(row[index] for row, index in zip(attention, choice, strict=True))

    candidates = [[i for i in np.argsort(-row)[:5] if row[i] >= row.max() / 4] for row in attention]
    chosen = keep_most_names(attention, words, written)
    assert all(index in own for index, own in zip(chosen, candidates, strict=True))
    assert value(chosen) == pytest.approx(max(map(value, product(*candidates))))


def test_a_word_level_model_prints_no_unknown_symbol_whatever_the_batch(tmp_path):
    model = random_model(CODEC)
    model.decoder.output_bias.data[UNK] = 5
    save_model(tmp_path / "model.pt", model, CODEC)
    lines = ["I visited Žďár", "Jyväskylä is cold and far away .", "."]
    short = {"max_length_ratio": 0, "max_length_extra": 3}
    texts = translate(tmp_path / "model.pt", lines, **short)
    assert texts == [translate(tmp_path / "model.pt", [line], **short)[0] for line in lines]
    for line, text in zip(lines, texts, strict=True):
        assert set(text.split()) <= {*line.split(), "jsem", "je", "."}
    plain = Translator(tmp_path / "model.pt", SearchConfig(), unknown_words=UnknownWords("none"))
    assert all("<unk>" in text for text in plain.translate(lines))


@pytest.fixture(scope="module")
def copier(tmp_path_factory):
    """It writes nothing but unknown words."""
    path, model = tmp_path_factory.mktemp("copier") / "model.pt", random_model(CODEC)
    model.decoder.output_bias.data[UNK] = 50
    save_model(path, model, CODEC)
    return path


def with_dictionary(model, path, lines):
    write_lines(path, lines)
    config = SearchConfig(max_length_ratio=0, max_length_extra=1)
    return Translator(model, config, unknown_words=UnknownWords("names", read_dictionary(path)))


def test_a_translation_copies_only_words(copier):
    lines = [f"tukums {'! ' * count}".strip() for count in range(1, 9)]
    assert translate(copier, lines, max_length_ratio=0, max_length_extra=1) == ["tukums"] * 8


@pytest.mark.parametrize(
    "line",
    ['"cold"\t"zima"', '"cold"\t"zima"\t"0.5"', '"cold" "zima"', "cold\tzima\t\t"],
    ids=["cells", "score", "spaces", "empty cells"],
)
def test_a_dictionary_from_a_spreadsheet_is_used(copier, tmp_path, line):
    translator = with_dictionary(copier, tmp_path / "words", [line])
    assert list(translator.translate(["cold"])) == ["zima"]


def test_a_quotation_mark_stays_a_word_of_a_dictionary(tmp_path):
    write_lines(tmp_path / "words", ['"\t"', '"5"""\t"5"""'])
    assert read_dictionary(tmp_path / "words") == {'"': '"', '5"': '5"'}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["zima\tcold", "je\tis"], "columns seem to be swapped"),
        ([f"Wort{number}\tslovo" for number in range(20)], "another language"),
    ],
    ids=["swapped", "foreign"],
)
def test_a_dictionary_that_matches_nothing_is_refused(copier, tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        with_dictionary(copier, tmp_path / "words", lines)


def test_a_few_words_that_the_model_has_never_seen_make_a_dictionary(copier, tmp_path):
    translator = with_dictionary(copier, tmp_path / "words", ["yeti\tsněžňák"])
    assert list(translator.translate(["yeti"])) == ["sněžňák"]
