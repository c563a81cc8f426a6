import libvoikko
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.segmentation import boundary_scores, read_morpho_challenge
from fairseq_plugins.text.cutters import VoikkoCutter
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.morphs import MorphSegmenter
from fairseq_plugins.text.pipeline import Pipeline, PipelineConfig, learn_pipelines
from fairseq_plugins.text.segmentation import learn_segmentation
from fairseq_plugins.text.voikko import analyse, load_voikko, parts_of

WORDS = """
    halua|isi|mme yhde|n perus|asia|n talo|ssa|ni|kin talo|j|e|nsa talo|o|nsa auto|i|hin
    huonee|seen koke|i|siin nais|i|in miehe|t mieh|ine|en kirja|a suur|imma|ssa nopea|sti
    teke|e saa on ole|t|ko on|han sano|tt|i|in sano|tta|isi|in men|kää|mme syö|de|ssä|än
    kirjoite|tta|va|ksi opetta|ja|lle turva|llis|uus Bostoni|ssa Manchesteri|ssa EU:|n 15:|ssä
    linja|-|auto|ssa 1990|-|luvu|lla TALO|SSA Zorblaxi|lle Zorblax|-|talo|ssa 2010 [Ln]
    ”|Talo|ssa|,” esim. pa\u0308iva\u0308|lla\u0308
""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def cutter():
    try:
        load_voikko()
    except InputError:
        pytest.skip("Voikko is not installed")
    return VoikkoCutter()


@pytest.fixture
def without_voikko(monkeypatch):
    def missing(language):
        raise OSError("libvoikko.so.1: cannot open shared object file")

    monkeypatch.setattr(libvoikko, "Voikko", missing)
    load_voikko.cache_clear()


@pytest.mark.parametrize("expected", WORDS)
def test_words_are_cut_at_their_morphs(cutter, expected):
    assert "|".join(cutter.cut(expected.replace("|", ""))) == expected


def test_a_reading_has_members_and_suffixes(cutter):
    parts = parts_of(analyse("kielenopettajalle")[0])
    assert [(p.start, p.base, p.is_suffix) for p in parts] == [
        (0, "kieli", False),
        (6, "opettaa", False),
        (12, "ja", True),
    ]
    assert "Sall" in parts[-1].tags


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from("talo ssa n - : 1 [ ] EU İ \u0308 ko . '".split()), min_size=1))  # noqa: SIM905
def test_morphs_are_never_empty_and_make_up_the_word(cutter, fragments):
    morphs = cutter.cut("".join(fragments))
    assert all(morphs) and "".join(morphs) == "".join(fragments)


def test_boundaries_agree_with_morpho_challenge(cutter, shared_data):
    path = shared_data / "morphochallenge2010-fi" / "goldstd_develset.segmentation.fin"
    assert boundary_scores(MorphSegmenter(cutter), read_morpho_challenge(path))[2] > 0.95


def test_commands_need_no_training_text_for_finnish(cutter, morphmt, tmp_path):
    path, text = tmp_path / "seg", "Haluaisimme yhden\n\ntalo→ ←ssa\n"
    morphmt("segment", "learn", "--method", "morph", "--lang", "fi", "--out", path)
    pieces = morphmt("segment", "apply", path, stdin=text).stdout
    assert pieces == "Halua→ ←isi→ ←mme yhde→ ←n\n\ntalo&#8594; &#8592;ssa\n"
    assert morphmt("segment", "join", path, stdin=pieces).stdout == text


def test_english_stays_words_beside_finnish_morphs(cutter):
    config = PipelineConfig(segmentation="words", target_segmentation="morph")
    english, finnish = learn_pipelines(
        config, "en", "fi", lambda: ["in the houses"], lambda: ["talossa autolla"] * 2
    )
    assert english.encode("the houses") == ["the", "houses"]
    assert finnish.encode("talolla") == ["talo→", "←lla"]


def test_a_missing_voikko_is_named_and_not_replaced(without_voikko):
    with pytest.raises(InputError, match="libvoikko1 voikko-fi"):
        learn_segmentation(["talossa"], "fin", "morph")


def test_loading_and_joining_need_no_voikko(without_voikko):
    state = Pipeline("fi", segmenter=MorphSegmenter(VoikkoCutter())).to_state()
    pipeline = Pipeline.from_state(state)
    assert pipeline.decode([pipeline.as_piece("Oulu"), "←ssa", "."]) == "Oulussa."
    with pytest.raises(InputError, match="voikko-fi"):
        pipeline.encode("talossa")
