import gzip
from unicodedata import normalize

import pytest

from fairseq_plugins.morphology.glossary.files import FIXED, lemmas_of, read_entries
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.truecasers import FirstWordTruecaser

SOURCE = Pipeline("en", truecaser=FirstWordTruecaser(["cat", "red", "car", "dog"]))
TARGET = Pipeline("cs", truecaser=FirstWordTruecaser(["kočka", "červené", "auto"]))
CLEAN = "cat\tkočka\nred car\tčervené auto\nPrague\tPraha\tfixed\n"
ENTRIES = [("cat", "kočka", ""), ("red car", "červené auto", ""), ("Prague", "Praha", FIXED)]


@pytest.fixture
def read(tmp_path):
    def read_saved(content, name="terms.tsv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_entries(tmp_path / name, SOURCE, TARGET)

    return read_saved


SAME = {
    "clean": CLEAN,
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "no last line end": CLEAN.rstrip(),
    "quotes": '"cat"\t"kočka"\t""\n"red car"\t"červené auto"\t""\n"Prague"\t"Praha"\t"fixed"\n',
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n\t\t\n"),
    "trailing tabs": CLEAN.replace("\n", "\t\t\n"),
    "padding": CLEAN.replace("\t", "  \t ").replace("d c", "d  c"),
    "NFD": normalize("NFD", CLEAN),
    "no-break spaces": CLEAN.replace(" ", "\xa0").replace("\n", "\xa0\n"),
    "invisible characters": CLEAN.replace("cat", "\u200bcat").replace("auto", "au\xadto"),
    "mode in capitals": CLEAN.replace("fixed", "FIXED"),
    "comments": "# Pets, cars\n" + CLEAN.replace("Prague", "#Towns\nPrague"),
    "header": "source\ttarget\n" + CLEAN,
    "header after a comment": "\ufeff# Pets\n\nSource term\tTarget term\tMode\n" + CLEAN,
    "header as a comment": "# source\ttarget\n" + CLEAN,
    "header of languages": "English\tCzech\n" + CLEAN,
    "header of codes": "en-US\tcs_CZ\n" + CLEAN,
    "header with notes": "Term (EN)\tTranslation (CS)\n" + CLEAN,
}


@pytest.mark.parametrize("content", SAME.values(), ids=list(SAME))
def test_a_file_is_read_however_it_was_saved(read, caplog, content):
    assert read(content) == ENTRIES
    assert "WARNING" not in caplog.text


def test_a_file_may_be_gzipped(read):
    assert read(gzip.compress(CLEAN.encode()), "terms.tsv.gz") == ENTRIES


@pytest.mark.parametrize(
    "line",
    [
        "term\ttermín",
        "term sheet\tterm sheet",
        "source\tsource",
        "source code\ttarget",
        "Czech Republic\tCzech Republic",
        "English\tangličtina",
        "# of items\tpočet položek",
        "cat\tkočka",
    ],
)
def test_a_first_line_that_may_be_an_entry_is_one(read, line):
    assert read(f"{line}\n{CLEAN}") == [(*line.split("\t"), ""), *ENTRIES]


REFUSED = {
    "UTF-16": (CLEAN.encode("utf-16"), ", line 1: not UTF-8"),
    "Windows-1250": (CLEAN.encode("cp1250"), ", line 1: not UTF-8"),
    "CR": (CLEAN.replace("\n", "\r"), ", line 1: its lines end with CR alone"),
    "commas": (CLEAN.replace("\t", ","), ", line 1: .* tabs, not commas or semicolons"),
    "semicolons": (CLEAN.replace("\t", ";"), ", line 1: .* tabs, not commas or semicolons"),
    "spaces": (CLEAN + "dog   pes\n", ", line 4: expected a source term, a tab .* 'dog   pes'"),
    "title": ("Our terms\n" + CLEAN, ", line 1: expected a source term, a tab"),
    "no target": (CLEAN + "\ndog\t\n", ", line 5: expected a source term, a tab"),
    "no source": ("\ttarget\n" + CLEAN, ", line 1: expected a source term, a tab"),
    "two tabs": ("dog\t\tpes\n", r", line 1: expected .* 'dog\\t\\tpes'"),
    "no word": ("dog\t???\n", ", line 1: expected a source term"),
    "line break in a cell": ('dog\t"pes\nhafan"\n', ", line 2: expected a source term"),
    "notes": (CLEAN + "dog\tpes\tnoun\n", ", line 4: a third column can only say 'fixed'"),
    "a paragraph": ("dog\t" + "pes " * 21, ", line 1: a term may have 20 words"),
    "swapped": ("kočka\tcat\nčervené auto\tred car\n", ": its columns seem to be swapped"),
    "swapped header": ("cs\ten\nx\ty\n", r", line 1: the header .* \(en\) must come first"),
    "other language": ("English\tFinnish\ncat\tkissa\n", r", line 1: the header .* \(cs\)"),
    "empty": ("", ": the glossary has no terms"),
    "only a header": ("# Pets\nsource\ttarget\n", ": the glossary has no terms"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=list(REFUSED))
def test_a_fault_is_named_with_its_file_and_line(read, content, message):
    with pytest.raises(InputError, match=rf"^[^:]*terms\.tsv{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("dog\tpes; hafan\n", "'pes; hafan' will be written whole"),
        ("dog\tpes (zvíře)\n", "'pes (zvíře)' will be written whole"),
    ],
    ids=["alternatives", "a note"],
)
def test_habits_of_glossaries_for_people_get_a_warning(read, caplog, content, warning):
    assert len(read(content)) == content.count("\n")
    assert warning in caplog.text


def test_capitals_on_every_term_mark_no_names(read):
    content = "Dog\tPes\nCat\tKočka\nCar\tAuto\nPrague\tPraha\n"
    assert [own[:2] for own in read(content)[4:]] == [
        ("dog", "pes"),
        ("cat", "kočka"),
        ("car", "auto"),
    ]
    assert len(read(content + "red\tčervený\n")) == 5


@pytest.mark.parametrize(
    ("content", "added"),
    [
        ("Dog\tNěmecký ovčák\nCat\tMíca\n", [("dog", "německý ovčák"), ("cat", "míca")]),
        ("Cat\tKočka\n", [("cat", "kočka")]),
        ("RED CAR\tČERVENÉ AUTO\nNASA\tNASA\n", [("red car", "červené auto")]),
        ("Cat\tCaterpillar\n", []),
        ("CAT\tCT\nCAR\tSAR\n", []),
    ],
    ids=["two lines", "one line", "capitals", "a name", "acronyms"],
)
def test_a_short_file_may_have_that_habit_too(read, content, added):
    assert [own[:2] for own in read(content)[content.count("\n") :]] == added


def test_a_mapping_may_list_translations():
    entries = read_entries({"dog": ["ovčák", "vlčák"]}, SOURCE, TARGET)
    assert entries == [("dog", "ovčák", ""), ("dog", "vlčák", "")]


def test_python_gives_a_mapping_or_rows():
    assert read_entries({" cat": normalize("NFD", "kočka")}, SOURCE, TARGET) == ENTRIES[:1]
    entries = read_entries(iter(ENTRIES), SOURCE, TARGET)
    assert entries == ENTRIES and lemmas_of(entries) == ["kočka", "červené", "auto", "Praha"]
    assert read_entries(None, SOURCE, TARGET) == read_entries({}, SOURCE, TARGET) == []


@pytest.mark.parametrize(
    "glossary",
    [["go", "jít"], {"dog": []}, {"dog": None}, {"dog": ""}, [("dog",)], [7]],
    ids=["flat list", "no targets", "None", "empty", "one cell", "number"],
)
def test_a_faulty_entry_from_python_is_named(glossary):
    with pytest.raises(InputError, match="the glossary, entry 1: expected a source term"):
        read_entries(glossary, SOURCE, TARGET)


@pytest.mark.parametrize(("style", "raw"), [("qt21", True), ("none", False)])
def test_a_glossary_needs_raw_text(style, raw):
    with pytest.raises(InputError, match="a glossary needs raw text"):
        read_entries({"cat": "kočka"}, Pipeline("en", style), TARGET, raw)
