import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines
from fairseq_plugins.text.tokenizers import make_tokenizer

QUOTATIONS = [
    ("lv", "Viņš teica: „Labi.” Tad aizgāja."),
    ("fi", "Hän sanoi: ”Hyvä.” Sitten lähti."),
    ("cs", "Řekl: „Dobře.“ Pak odešel."),
]
FRAGMENTS = [*"aZ5 .,:;'’\"„“”()<>/\\-+%$@&␣￭⍽▁\xa0\t", "'s", "www.", "Mr.", " 000", "<a b='", "'>"]


@pytest.mark.parametrize(
    ("lang", "line", "tokens"),
    [
        ("en", "Mr. Li's dogs don't bark (yet).", "Mr. Li 's dogs don't bark ( yet ) ."),
        ("en", 'She said, "It costs $5, or 10%."', 'She said , " It costs $ 5 , or 10 % . "'),
        ("en", 'It is over," Smith said.', 'It is over , " Smith said .'),
        ("en", "The boys' “big” day in the U.S.", "The boys ' “ big ” day in the U.S."),
        ("cs", "Dne 3. května tj. v roce 2035.", "Dne 3. května tj. v roce 2035 ."),
        ("cs", "J. Novák má 1,5 % z 10 000 Kč!", "J. Novák má 1,5 % z 10␣000 Kč !"),
        ("lv", "2017. gadā plkst. 12.30 auga 5%.", "2017. gadā plkst. 12.30 auga 5 % ."),
        ("fi", "EU:n jäsenet ja YK:ssa", "EU:n jäsenet ja YK:ssa"),
        ("fi", "Esim. maa- ja vaa'an 5 %:n osa.", "Esim. maa- ja vaa'an 5 %:n osa ."),
        ("de", "Am 1. mal sagte er: »Nein!«", "Am 1. mal sagte er : » Nein ! «"),
        ("hi", "हिन्दी, भाषा", "हिन्दी , भाषा"),
    ],
)
def test_ordinary_text_gives_clean_tokens_that_join_again(lang, line, tokens):
    tokenizer = make_tokenizer(lang)
    assert tokenizer.tokenize(line) == tokens.split()
    assert tokenizer.detokenize(tokens.split()) == line


@pytest.mark.parametrize(
    "whole",
    [
        "https://example.org/a_b?c=1&d=2#e",
        "www.example.org/",
        "first.last+tag@example.org",
        '<a href="x y">',
        "</a>",
        "/usr/local/bin",
        "../run.sh",
        r"C:\Users\file.txt",
        "+420 777 123 456",
        "(555) 123-4567",
        "2017-09-07",
        "7/9/2017",
        "12:30",
        "-1,000.5",
        "1914–1918",
        "ISO-8859-2",
        "C++",
        "s.r.o.",
        "&amp;",
        "👍🏽",
    ],
)
def test_what_must_not_be_translated_stays_whole(whole):
    tokens = make_tokenizer("en").tokenize(f"See {whole}, then")
    assert tokens == ["See", whole.replace(" ", "␣"), ",", "then"]


@pytest.mark.parametrize(("lang", "line"), QUOTATIONS)
def test_curly_quotes_are_spaced_by_rule(lang, line):
    tokenizer = make_tokenizer(lang, marks=False)
    assert tokenizer.detokenize(tokenizer.tokenize(line)) == line


@pytest.mark.parametrize(
    ("lang", "line"),
    [*QUOTATIONS, ("fi", "EU:n jäsenet"), ("cs", "Do roku 2035"), ("en", "O'Neil won't [a|b] & c")],
)
def test_moses_style_loses_only_the_shape_of_quotes(lang, line):
    tokenizer = make_tokenizer(lang, "moses")
    expected = line.translate(str.maketrans("„“”", '"""')).replace("|", " | ")
    assert tokenizer.detokenize(tokenizer.tokenize(line)) == expected


def test_moses_style_escapes_and_keeps_finnish_endings():
    tokens = make_tokenizer("fi", "moses").tokenize("”EU:n” Åland: <b>")
    assert tokens == ["&quot;", "EU:n", "&quot;", "Åland", ":", "&lt;", "b", "&gt;"]


@pytest.mark.parametrize("style", ["qt21", "moses"])
def test_a_combining_accent_joins_its_letter(style):
    assert make_tokenizer("lv", style).tokenize("Ri\u0304ga") == ["Rīga"]


def test_marks_stand_only_at_unusual_spacing_and_can_be_left_out():
    line = "Ano , ne,v\xa0Praze."
    assert make_tokenizer("cs").tokenize(line) == [
        "Ano",
        "␣",
        ",",
        "ne",
        ",",
        "￭",
        "v",
        "⍽",
        "Praze",
        ".",
    ]
    assert make_tokenizer("cs", marks=False).tokenize(line) == [
        "Ano",
        ",",
        "ne",
        ",",
        "v",
        "Praze",
        ".",
    ]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(
    st.sampled_from(["en", "cs", "lv", "fi", "xx"]),
    st.lists(st.sampled_from(FRAGMENTS), max_size=20).map("".join) | st.text(),
)
def test_any_line_survives_but_for_the_kind_and_length_of_white_space(lang, line):
    tokenizer = make_tokenizer(lang)
    tokens = tokenizer.tokenize(line)
    assert " ".join(tokens).split() == tokens
    assert tokenizer.detokenize(tokens).split() == unicodedata.normalize("NFC", line).split()


@pytest.mark.parametrize("unit", ["a", "a.", "<a ", "<a b='", "1 111", "www.", ', "', "s' ", "-"])
def test_a_huge_repetitive_line_survives(unit):
    tokenizer = make_tokenizer("en")
    line = unit * (100_000 // len(unit)) + "!"
    assert tokenizer.detokenize(tokenizer.tokenize(line)) == line


def test_news_references_survive(shared_data):
    paths = list(shared_data.glob("wmt1*/reference*"))
    assert paths
    for path in paths:
        tokenizer, lines = make_tokenizer(path.suffix[1:]), list(read_lines(path))
        restored = sum(tokenizer.detokenize(tokenizer.tokenize(line)) == line for line in lines)
        assert restored >= 0.99 * len(lines), path


def test_a_regional_code_gets_the_rules_of_its_language():
    assert make_tokenizer("cs-CZ").detokenize(["5", "%"]) == "5 %"


def test_a_mistyped_style_lists_the_valid_ones():
    with pytest.raises(InputError, match="qt21, moses, none"):
        make_tokenizer("en", "mozes")


@pytest.mark.parametrize("style", ["qt21", "moses"])
def test_commands_keep_every_line(morphmt, style):
    text = "EU:n jäsenet, kyllä.\n\nLoppu!\n"
    tokens = morphmt("tokenize", "--lang", "fi", "--style", style, stdin=text).stdout
    assert tokens == "EU:n jäsenet , kyllä .\n\nLoppu !\n"
    assert morphmt("detokenize", "--lang", "fi", "--style", style, stdin=tokens).stdout == text
