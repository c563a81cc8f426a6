import pytest

from document_helpers import english_reader
from fairseq_plugins.text.documents.reader import Reader
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.truecasers import FirstWordTruecaser

READER = english_reader()


def read(line, reader=READER):
    return [segment.text for segment in reader.read(line).segments]


@pytest.mark.parametrize(
    "marked",
    [
        "A girl is singing! ¦A boy is dancing.",
        "Dr. Novak met Mr. J. Smith at 3 p.m. today.",
        "He met us at 3 p.m. ¦The dog runs.",
        "The U.S. Senate sits. ¦It is No. 5, e.g. Texas.",
        "A dog runs. ¦3 men sit.",
        "love this. ¦it is big",
        "A dog runs... and jumps.",
        "A man runs ¦A dog sits.",
        "Vitamin A is in the water.",
        "Is it big?¦We love it.",
        "A dog.¦The man sits.",
        "he runs lol. ¦a dog sits",
    ],
)
def test_sentences_end_where_a_reader_would_end_them(marked):
    assert read(marked.replace("¦", "")) == [own.strip() for own in marked.split("¦")]


def test_a_czech_ordinal_ends_no_sentence_and_is_no_list_mark():
    czech = Pipeline("cs", truecaser=FirstWordTruecaser(["pak", "přišel"]))
    line = "5. května přišel, např. s 2. Novákem. Bylo to v roce 1990. Pak odešel."
    assert read(line, Reader(czech, set(line))) == [
        "5. května přišel, např. s 2. Novákem.",
        "Bylo to v roce 1990.",
        "Pak odešel.",
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("A WOMAN IS READING A BOOK IN THE PARK.", "A woman is reading a book in the park."),
        ("Young Boy Jumps Into The Water", "Young boy jumps into the water"),
        ("The Man'S T-Shirt Is in London", "The man's t-shirt is in London"),
        ("NASA SEES THE MAN'S DOG IN LONDON", "NASA sees the man's dog in London"),
        ("Young Man Sees NASA In The US", "Young man sees NASA in the US"),
        ("The dog is VERY big.", "The dog is very big."),
        ("The US sees NASA.", "The US sees NASA."),
        ("{n} DOGS ARE SINGING!", "5 dogs are singing!"),
        ("12 Dogs In The Park", "12 dogs in the park"),
        ("Thanks, Man.", "Thanks, Man."),
    ],
)
def test_capitals_are_read_as_ordinary_text_but_names_keep_theirs(line, expected):
    assert read(line) == [expected]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("  - [x] A boy runs.", ["A boy runs."]),
        ("## A **big** [dog](http://a.org/x_(y))", ["A big dog"]),
        ("> 12. A boy runs 👍.", ["A boy runs."]),
        ('"title.main": "A dog runs",', ["A dog runs"]),
        ("menu.save=Save Changes", ["Save changes"]),
        ("<p>A dog</p><p>A man</p>", ["A dog", "A man"]),
        ("| A dog | 5 | the man |", ["A dog", "the man"]),
        ("{\\an8}<i>A dog\\Nruns</i>", ["A dog runs"]),
        ("@anna @ben The dog runs. #dogs https://a.org", ["The dog runs."]),
        ("@anna is reading to %(man)s.", ["John is reading to Tom."]),
        ("John sees {count} dogs with Москва.", ["John sees 5 dogs with Tom."]),
        ("The `big` dog runs.", ["The dog runs."]),
        ("It is 5 € for 19.99% of 4827 dogs.", ["It is 5 for 19.99% of 4827 dogs."]),
        ("The man’s dog isn&#39;t big.", ["The man's dog isn't big."]),
        ('"A dog runs. A man sits."', ["A dog runs.", "A man sits."]),
        (
            "A dog runs.<br>A man sits.\\nHe runs.👍It is.",
            ["A dog runs.", "A man sits.", "He runs.", "It is."],
        ),
        ("<b>A dog runs.</b><i>A man sits.</i>", ["A dog runs.", "A man sits."]),
        ("> **Stop:** A dog runs. MAN: 5", ["Stop", "A dog runs.", "Man"]),
        ('  title: "A dog runs"', ["A dog runs"]),
        ("- title: A dog runs", ["A dog runs"]),
        ("title = 'A man's dog'", ["A man's dog"]),
        ('{"big dogs": ["A dog", "A man"], "id": 5},', ["A dog", "A man"]),
        ("<s><![CDATA[A <b>red</b> car]]></s>", ["A red car"]),
        ("## 2.1 A dog runs {#dog}", ["A dog runs"]),
        ("It is 13. (we love it)", ["It is 13.", "we love it"]),
        ("[Man]: Stop!", ["Man", "Stop!"]),
        ("He sees {0} dogs. {0} sees the dog(s).", ["He sees 5 dogs.", "John sees the dogs."]),
        ("A dog runs today #dogs", ["A dog runs today"]),
        ('He says "stop" (today).', ['He says "stop" (today).']),
    ],
)
def test_the_model_reads_only_what_it_can_translate(line, expected):
    assert read(line) == expected


@pytest.mark.parametrize(
    "line",
    [
        *("2024", "---", "👍", "00:00:01,000 --> 00:00:03,500", "```python", "WEBVTT", "  </div>"),
        *("https://example.org/a", "{0}: %s", "Ri\u0304ga", "[1]: https://a.org", "|---|:-:|"),
        *("en:", "  enabled: true", '  "count": 5,', '"menu": {', 'msgctxt "menu"', "#: dog.c:42"),
        *('"Content-Type: text/plain\\n"', '[a]: https://a.org "A dog"', "> [!WARNING]"),
    ],
)
def test_a_line_without_words_comes_back_as_it_is(line):
    document = READER.read(line)
    assert (read(line), document.join([""])) == ([""], line)


def test_a_long_sentence_is_cut_between_words_and_spans():
    line = "  " + "the dog sees <b>a</b> https://a.org/x and " * 30 + "runs."
    document = english_reader(max_length=50, part_length=12).read(line)
    assert max(len(own.text.split()) for own in document.segments) <= 20
    assert document.join([line[own.start : own.end] for own in document.segments]) == line
    assert sum(own.text.count("dog") for own in document.segments) == 30
    assert not any("org" in own.text for own in document.segments)


def test_a_raw_reader_and_one_of_prepared_text_change_nothing():
    line = " - A DOG@@ s runs. <b>It</b> sits. "
    assert read(line, english_reader(raw=True)) == [line]
    assert read(line, Reader(Pipeline("en", "none"), {"a"})) == [line]
