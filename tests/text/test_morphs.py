import json
import random
from collections import Counter
from itertools import pairwise, product

import morfessor
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.segmentation import boundaries
from fairseq_plugins.text.cutters import ListCutter, MorfessorCutter
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.morphs import MorphSegmenter
from fairseq_plugins.text.pipeline import Pipeline, PipelineConfig, learn_pipelines
from fairseq_plugins.text.segmentation import learn_segmentation
from fairseq_plugins.text.segmentation_table import SchemeRow, compare_schemes
from fairseq_plugins.text.segmenters import Segmenter, SentencePieceSegmenter
from fairseq_plugins.text.subword_nmt import SubwordNmtSegmenter

STEMS = ["talo", "auto", "koulu", "pallo", "laulu", "sauna"]
ENTRIES = [
    " ".join(filter(None, morphs))
    for morphs in product(STEMS, ["", "ssa", "lla", "sta"], ["", "ni", "mme"], ["", "kin"])
]
CUTTER = ListCutter(ENTRIES)
WORDS = [entry.replace(" ", "") for entry in ENTRIES]
COUNTS = dict(zip(WORDS, random.Random(0).sample(range(2, 100_000), len(WORDS)), strict=True))
FRAGMENTS = [
    "talo",
    "ssa",
    "→",
    "←",
    "▁",
    "@@",
    "&",
    "amp;",
    "#8594;",
    "#8592;",
    "☃",
    "<unk>",
    "\\",
]
TOKENS = st.lists(st.lists(st.sampled_from(FRAGMENTS), min_size=1).map("".join), max_size=5)


def cuts(pieces):
    return boundaries([piece.strip("→←") for piece in pieces])


@pytest.fixture(scope="module")
def morfessor_cutter():
    return MorfessorCutter.learn(COUNTS)


@pytest.fixture(scope="module")
def pipelines(morfessor_cutter):
    counts = {**COUNTS, **dict.fromkeys(FRAGMENTS, 5)}
    segmenters = [
        MorphSegmenter.learn(cutter, counts, joins, size)
        for cutter, joins, size in product([CUTTER, morfessor_cutter], [0, 10], [None, 200])
    ]
    return [Pipeline("fi", "none", segmenter=segmenter) for segmenter in segmenters]


@pytest.fixture
def omorfi(tmp_path):
    path = tmp_path / "omorfi.txt"
    path.write_text("".join(f"{entry.replace(' ', '→ ←')}\n" for entry in ENTRIES), "utf-8")
    return path


@settings(max_examples=100, derandomize=True, deadline=None)
@given(tokens=TOKENS)
def test_joining_restores_the_text_with_its_literal_markers(pipelines, tokens):
    line = " ".join(tokens)
    for pipeline in pipelines:
        assert pipeline.decode(" ".join(pipeline.encode(line)).split()) == line


@settings(max_examples=100, derandomize=True, deadline=None)
@given(tokens=TOKENS)
def test_a_copied_token_is_one_piece_for_every_segmenter(tokens):
    bpe = SentencePieceSegmenter.learn([["a"]], 1)
    for segmenter in (Segmenter(), bpe, SubwordNmtSegmenter([], "0.2"), MorphSegmenter(CUTTER)):
        pipeline = Pipeline("fi", "none", segmenter=segmenter)
        assert pipeline.tokens_of([pipeline.as_piece(token) for token in tokens]) == tokens


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        ("talo→ ←ssa→", "talossa"),
        ("←ssa on", "ssa on"),
        ("talo→ on", "talo on"),
        ("talo ←ssa", "talossa"),
        ("→ ← ←→", ""),
    ],
)
def test_unmatched_markers_never_reach_the_text(pieces, text):
    assert MorphSegmenter(CUTTER).join(pieces.split()) == text.split()


def test_a_stored_pipeline_segments_alike(pipelines):
    line = " ".join([*WORDS, "tuntematon"])
    for pipeline in pipelines:
        stored = Pipeline.from_state(json.loads(json.dumps(pipeline.to_state())))
        assert stored.encode(line) == pipeline.encode(line)
        assert stored.segmenter.pieces == pipeline.segmenter.pieces


@pytest.mark.parametrize("cutter", [["other", {}], ["list", {"words": [1]}], ["morfessor", {}]])
def test_a_damaged_cutter_is_refused(pipelines, cutter):
    state = pipelines[0].to_state()
    state["segmenter"][1]["cutter"] = cutter
    with pytest.raises(InputError, match="damaged"):
        Pipeline.from_state(state)


def test_each_join_is_the_most_frequent_pair_of_pieces():
    for joins in range(12):
        before, after = (MorphSegmenter.learn(CUTTER, COUNTS, n) for n in (joins, joins + 1))
        pairs = Counter()
        for word, count in COUNTS.items():
            for left, right in pairwise(before.segment([word])):
                pairs[left[:-1] + right[1:]] += count
        assert after.to_state()["joins"][joins:] == [pairs.most_common(1)[0][0]]


@pytest.mark.parametrize("size", [None, 120])
def test_bpe_cuts_only_between_morphs(size):
    segmenter = MorphSegmenter.learn(CUTTER, dict(list(COUNTS.items())[::2]), 20, size)
    pieces = {word: segmenter.segment([word]) for word in list(COUNTS)[::2]}
    assert all(cuts(pieces[word]) <= boundaries(CUTTER.cut(word)) for word in pieces)
    assert sum(map(len, pieces.values())) < sum(len(CUTTER.cut(word)) for word in pieces)


def test_an_open_vocabulary_leaves_an_unseen_morph_whole():
    segmenter = MorphSegmenter.learn(CUTTER, {"talossa": 5}, joins=10)
    assert segmenter.segment(["talossa", "saunassa"]) == ["talossa", "sauna→", "←ssa"]
    assert segmenter.pieces is None


@pytest.mark.parametrize("joins", [0, 500])
def test_a_closed_vocabulary_keeps_its_size_and_spells_new_words(joins):
    segmenter = MorphSegmenter.learn(CUTTER, COUNTS, joins, size=70)
    assert len(segmenter.pieces) <= 70
    assert set(segmenter.segment([*WORDS, "kampaamo", "s" * 5000])) <= set(segmenter.pieces)
    assert "←☃→" in segmenter.segment(["ta☃lo"])


def test_text_that_looks_like_a_special_symbol_stays_in_the_vocabulary():
    pipeline = learn_segmentation(["talo <unk> </s>"] * 5, "cs", "morph", size=500)
    assert set(pipeline.encode("<unk> </s>")) <= set(pipeline.segmenter.pieces)


def test_morfessor_finds_regular_morphs_in_any_case(morfessor_cutter):
    assert morfessor_cutter.cut("SaunaSSAmme") == ["Sauna", "SSA", "mme"]
    assert morfessor_cutter.cut("1990-talolla") == ["1990-", "talo", "lla"]


def test_morfessor_is_seeded_and_leaves_the_callers_generator_alone(morfessor_cutter):
    random.seed(5)
    state = random.getstate()
    assert MorfessorCutter.learn(COUNTS).to_state() == morfessor_cutter.to_state()
    assert random.getstate() == state


def test_stored_counts_segment_as_morfessor_does():
    generator = random.Random(1)
    words = ["".join(generator.choices("aabčd", k=generator.randint(2, 9))) for _ in range(300)]
    model = morfessor.BaselineModel(corpusweight=1.5)
    model.load_data((generator.randint(1, 999), word) for word in words[:100])
    model.train_batch(max_epochs=1)
    cutter = MorfessorCutter(dict(model.get_constructions()), model._corpus_coding.boundaries)
    for word in words:
        # Sorted, since the same morphs in another order are as likely.
        assert sorted(cutter.cut(word)) == sorted(model.viterbi_segment(word, 0)[0])


@pytest.mark.parametrize(
    "content",
    [
        "Talo→ ←ssa→ ←ni kalastaja→ ←n on \r\ntalossa→ ←ni o→ ←n",
        "talo{STUB}{MB}ssa{MB}ni kala{DB}sta{XB}ja{MB}n{MB}\n",
        "talossani\ttalo{MB}ssa{MB}ni\t0.0\n\nkalastajan\tkalastaja{wB}n\t1\non\ton+?\tinf\n",
    ],
)
def test_omorfis_output_is_read_in_each_of_its_forms(tmp_path, content):
    (tmp_path / "omorfi").write_text(content, "utf-8")
    segmenter = MorphSegmenter(ListCutter.read_omorfi(tmp_path / "omorfi"))
    pieces = segmenter.segment(["talossani", "Kalastajan", "on"])
    assert " ".join(pieces) == "talo→ ←ssa→ ←ni Kalastaja→ ←n on"


def test_unsegmented_text_is_not_taken_for_omorfis(tmp_path):
    (tmp_path / "plain").write_text("talossa on\n")
    with pytest.raises(InputError, match="plain: not Omorfi's"):
        ListCutter.read_omorfi(tmp_path / "plain")


def test_bpe_may_be_on_the_target_only():
    config = PipelineConfig("none", "words", target_segmentation="bpe", target_vocabulary_size=20)
    source, target = learn_pipelines(config, "en", "fi", lambda: ["houses"], lambda: WORDS)
    assert (source.encode("houses"), source.segmenter.pieces) == (["houses"], None)
    assert len(target.segmenter.pieces) == 20


@pytest.mark.parametrize("spell_rare", [False, True])
def test_omorfis_file_is_for_the_target(omorfi, spell_rare):
    config = PipelineConfig(target_segmentation="morph", morphs=str(omorfi), spell_rare=spell_rare)
    source, target = learn_pipelines(config, "en", "fi", lambda: ["houses"], lambda: WORDS)
    assert (source.encode("houses"), target.encode("talolla")) == (["▁houses"], ["talo→", "←lla"])
    assert (target.encode("kampa") == ["kampa"]) != spell_rare


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"joins": 5}, "joins needs"),
        ({"segmentation": "morph+bpe", "joins": 0}, "from 1 to"),
        ({"segmentation": "morph", "target_segmentation": "bpe", "morphs": "x"}, "Omorfi"),
        ({"target_segmentation": "morf"}, "choose from bpe, morph"),
        ({"target_segmentation": "none"}, "style 'none'"),
        ({"target_vocabulary_size": 0}, "from 1 to"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        PipelineConfig(**options)


def test_learning_never_overwrites_omorfis_file(morphmt, omorfi):
    options = ("--method", "morph", "--lang", "fi", "--morphs", omorfi, "--out", omorfi)
    assert "is an input" in morphmt("segment", "learn", *options, fails=True).stderr


def test_the_table_counts_pieces(morphmt, tmp_path, omorfi):
    train, test = tmp_path / "train", tmp_path / "test"
    train.write_text("talossa talossa talolla\n\nautossa\n")
    test.write_text("talosta\n")
    schemes = ["words", "morph", "morph+bpe:1"]
    assert list(compare_schemes(train, "fi", schemes, test, top=2, morphs=omorfi))[:2] == [
        SchemeRow("words", 3, 3 / 4, 0, 2),
        SchemeRow("morph", 4, 6 / 8, 1 / 2, 4),
    ]
    table = morphmt("segment", "table", train, "--lang", "fi", "--morphs", omorfi).stdout
    assert len(table.splitlines()) == 9
    assert "| morph+bpe:1000 | 3 | 100.00% | 2.00 |" in table


@pytest.mark.parametrize("scheme", ["morph:5", "bpe:many", "bpe:0", "chars"])
def test_a_mistyped_scheme_is_refused_before_any_reading(scheme):
    with pytest.raises(InputError, match=scheme):
        list(compare_schemes("absent", "fi", [scheme]))
