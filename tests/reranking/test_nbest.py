import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fairseq_plugins.reranking import nbest
from fairseq_plugins.reranking.nbest import (
    FORMATS,
    Hypothesis,
    format_entry,
    format_nbest,
    parse_entry,
    parse_nbest,
    read_nbest,
)
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fuzzing import QUICK, damaged

ENTRY = Hypothesis("pes spí", {"lm": -4.5, "tm[0]": -1, "tm[1]": 2e-7}, -3, "0-0 1-1")


@pytest.mark.parametrize(
    ("style", "line"),
    [
        ("moses", "7 ||| pes spí ||| lm= -4.5 tm= -1 2e-07 ||| -3 ||| 0-0 1-1"),
        ("moses-old", "7 ||| pes spí ||| lm: -4.5 tm: -1 2e-07 ||| -3 ||| 0-0 1-1"),
        ("marian", "7 ||| pes spí ||| 0-0 1-1 ||| lm= -4.5 tm= -1 2e-07 ||| -3"),
    ],
)
def test_each_format_is_written_and_read(style, line):
    assert format_entry(7, ENTRY, style) == line
    assert parse_entry(line) == (7, ENTRY)


@pytest.mark.parametrize(
    ("line", "text", "alignment"),
    [
        ("0 ||| a ||| F0=-2 ||| -1", "a", ""),
        ("0 ||| a ||| 0.9,0.1 1e-05,1 ||| F0= -2 ||| -1", "a", "0.9,0.1 1e-05,1"),
        (
            "0 ||| a ||| 0-0 ||| WordScores= -1 -1 ||| F0= -2 ||| -1",
            "a",
            "0-0 ||| WordScores= -1 -1",
        ),
        ("0|||\ta  ||| F0: -2 ||| -1 ||| 0-1=0 ||| 0-0 ", "a", "0-1=0 ||| 0-0"),
        ("0 ||| a ||| b ||| 5 ||| F0= -2 ||| -1", "a ||| b ||| 5", ""),
        ("0 ||| a ||| F0= -2 ||| -1 ||| ", "a", ""),
    ],
)
def test_other_programs_spellings_are_read(line, text, alignment):
    assert parse_entry(line) == (0, Hypothesis(text, {"F0": -2}, -1, alignment))


def test_an_empty_translation_keeps_its_place():
    lines = ["0 |||  ||| nmt= -1 ||| -1", "0 ||| pes ||| nmt= -2 ||| -2"]
    [hypotheses] = parse_nbest(lines)
    assert [hypothesis.text for hypothesis in hypotheses] == ["", "pes"]
    assert list(format_nbest([hypotheses])) == lines


def test_a_sentence_without_hypotheses_keeps_its_place():
    lists = list(parse_nbest(format_nbest([[], [ENTRY], []])))
    assert [hypotheses[0].text for hypotheses in lists] == ["", "pes spí", ""]


@pytest.mark.parametrize("style", FORMATS)
@pytest.mark.parametrize(
    "text", ["a ||| b", "|||", "a ||| 0-0", "<s> <unk> </s> <pad>", "a\u2028b"]
)
def test_separators_and_symbols_in_the_text_survive_a_file(tmp_path, style, text):
    lists = [[Hypothesis(text, {"nmt": -1.5}, -1.5)]]
    write_lines(tmp_path / "list", format_nbest(lists, style))
    assert list(read_nbest(tmp_path / "list")) == lists
    assert (tmp_path / "list").read_text().count("|||") == 3


numbers = st.floats(-1e300, 1e300)
names = st.text("a =:|%20ž", min_size=1) | st.sampled_from(["tm[0]", "tm[1]", "tm[2]"])


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    st.builds(
        Hypothesis,
        st.text("a0-|\\ =ž").map(str.strip),
        st.dictionaries(names, numbers, max_size=5),
        numbers,
        st.sampled_from(["", "0-0 2-1"]),
    ),
    st.sampled_from(FORMATS),
)
def test_any_entry_survives_writing_and_reading(hypothesis, style):
    assert parse_entry(format_entry(3, hypothesis, style)) == (3, hypothesis)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("just a translation", "not an n-best entry"),
        ("0 ||| cut ||| lm= -1", "not an n-best entry"),
        ("0 ||| a ||| -1 -2 ||| 0", "need a label"),
        ("0 ||| a ||| lm= -1,5 ||| 0", "'-1,5' is neither"),
        ("0 ||| a ||| tm= 1 lm= nan ||| 0", "lm is nan"),
        ("0 ||| a ||| lm= tm= 1 ||| 0", "lm has no value"),
        ("0 ||| a ||| lm= 1 lm= 2 ||| 0", "lm is given twice"),
        ("2 ||| a ||| lm= 1 ||| 0", "sentence 2 where 0 or 1"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(line, message):
    with pytest.raises(InputError, match=f"lists, line 2: .*{message}"):
        list(parse_nbest(["0 ||| a ||| lm= 1 ||| 0", line], "lists"))


def test_a_real_moses_list_is_read_and_converted(shared_data):
    lists = list(read_nbest(shared_data / "moses-nbest" / "NBEST"))
    assert [len(hypotheses) for hypotheses in lists] == [100, 100, 100]
    assert {len(h.features) for hypotheses in lists for h in hypotheses} == {15}
    for style in FORMATS:
        assert list(parse_nbest(format_nbest(lists, style))) == lists


SOUND = """0 ||| pes spí ||| lm= -4.5 tm= -1 2e-07 ||| -3 ||| 0-1=0 ||| 0-0 1-1
0 ||| a |\\|\\| b ||| 0-0 ||| WordScores= -1 ||| F0=-2 ||| -1
1 |||  ||| d: 0 1 w%20x: -2 ||| -inf"""


@QUICK
@given(damaged(SOUND, "|||", "\\", "%00", "ınf", "\x1c", "tm[0]"), st.sampled_from(FORMATS))
@example(SOUND, "marian")
def test_a_damaged_list_is_refused_or_else_can_be_written_and_read_again(text, style):
    try:
        lists = list(parse_nbest(text.split("\n"), "lists"))
    except InputError as error:
        assert str(error).startswith("lists, line")
        return
    assert repr(list(parse_nbest(format_nbest(lists, style)))) == repr(lists)  # NaN is not NaN.


@pytest.mark.parametrize("field", ["1" * 300_000 + "x", "1-" + "1" * 300_000 + "x"], ids=len)
def test_a_huge_field_is_read(field):
    assert parse_entry(f"0 ||| a ||| {field} ||| f= 1 ||| 0 ||| {field}")[1].alignment == field


def test_an_endless_list_is_refused(monkeypatch):
    monkeypatch.setattr(nbest, "MAX_LIST_SIZE", 2)
    lines = [f"{sentence} ||| a ||| f= 1 ||| 0" for sentence in (0, 0, 1, 1, 1)]
    with pytest.raises(InputError, match="line 5: more than 2 entries"):
        list(parse_nbest(lines))


@pytest.mark.parametrize("style", FORMATS)
@pytest.mark.parametrize("text", ["\tpes", "  - pes ", " "], ids=["tab", "spaces", "blank"])
def test_indentation_survives_a_list(style, text):
    entry = Hypothesis(text, {"nmt": -1.0}, -1.0)
    assert parse_entry(format_entry(3, entry, style)) == (3, entry)
