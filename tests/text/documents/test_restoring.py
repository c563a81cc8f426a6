import random
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from document_helpers import ORDINARY, backwards, copying, english_reader, through, writing
from fairseq_plugins.text.documents.segments import WORD
from fairseq_plugins.text.spacing import interleave

READER = english_reader()
SPANS = [
    *("https://example.org/red-car?a=1", "anna@example.org", "{count}", "{0}", "%s", "%(man)s"),
    *("@anna", "#dogs", "Москва", "5 €", "a | b", "`x = 1`", "get_value()", "/usr/bin/env", "A380"),
    *("👍", "👨‍👩‍👧", "🇨🇿", "<br/>", "&amp;", "4827", "19.99", "12:30", "$1,250.75", "-73%", "→"),
]


@pytest.mark.parametrize(
    "line",
    [
        "\t- A dog runs!   A man sits.  ",
        "The <b>big <i>red</i></b> car, <a href='a.html'>the dog</a>.",
        "<b>Stop:</b> a **dog**<br>runs 👍, and #1 sits—today.",
        "It is {count} dogs for %s, at https://a.org/b.",
        "“A man sits,” she says. “He is not big. He runs.”",
        "A DOG SEES https://a.org/b AND <b>{name}</b>!",
        "The dog is VERY BIG today.",
        "He sees C:\\new\\table.txt and https://a.org\\nand the dog.",
        "<a title='it&apos;s'>A dog</a> sees `it\\'s` at https://a.org/Ri\u0304ga.",
    ],
)
def test_a_system_that_copies_gives_the_line_back(line):
    assert through(copying, line) == line


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("big <b>red car</b> runs", "runs <b>car red</b> big"),
        (
            "big <b>red <i>car</i></b> runs <u>today</u>",
            "<u>today</u> runs <b><i>car</i> red</b> big",
        ),
        ("big [red](a.html) car runs", "runs car [red](a.html) big"),
        ("big VERY RED car runs", "runs car RED VERY big"),
        ("{a} writes to {b}", "{b} to writes {a}"),
        ("%s writes to %d", "%s to writes %d"),
    ],
)
def test_spans_move_with_their_words_unless_they_are_filled_in_by_position(line, expected):
    assert through(backwards, line) == expected


@pytest.mark.parametrize(
    ("line", "system", "expected"),
    [
        ("I see 4827 dogs.", writing("Vidím 48 psů.", 1, 2, 3), "Vidím 4827 psů."),
        ("I see 4827 dogs.", writing("Vidím 4 827 psů.", 1, 2, 2, 3), "Vidím 4 827 psů."),
        ("I see 4827 dogs.", writing("Vidím psy.", 1, 3), "Vidím 4827 psy."),
        ("It is 19.99.", writing("Je to 19,99.", 1, 0, 2), "Je to 19,99."),
        ("It is 19.99.", writing("Je to 1999.", 1, 0, 2), "Je to 19.99."),
        ("It is 19.99.", writing("Je to 19 99.", 1, 0, 2, 2), "Je to 19.99."),
        ("It is -5.", writing("Je to 5.", 1, 0, 2), "Je to -5."),
        ("I see 4 dogs.", writing("Vidím čtyři psy.", 1, 2, 3), "Vidím čtyři psy."),
        ("I see 4 dogs.", writing("Vidím čtyřicet psů.", 1, 2, 3), "Vidím 4 čtyřicet psů."),
        ("It is $50.", writing("Je to 50 dolarů.", 1, 0, 2, 2), "Je to 50 dolarů."),
        ("It is 5 €.", writing("Je to 5.", 1, 0, 2), "Je to 5 €."),
        ("At 3 p.m. today.", writing("V 15:00 dnes.", 0, 1, 3), "V 15:00 dnes."),
        ("In 10-15 days.", writing("Za 10 až 15 dní.", 0, 1, 1, 1, 2), "Za 10 až 15 dní."),
        ("In 10-15 days.", writing("Za 10 15 dní.", 0, 1, 1, 2), "Za 10-15 dní."),
        ("It is 5.", writing("5 je 5.", 0, 1, 2), "Je 5."),
        ("I see 11 dogs.", writing("Vidím 1 11 psů.", 1, 2, 2, 3), "Vidím 11 psů."),
        ("He runs 5km.", writing("Běží 5.", 1, 2), "Běží 5km."),
        ("He runs 5 km.", writing("Běží 5 kilometrů.", 1, 2, 3), "Běží 5 kilometrů."),
        ("ten men and 77 dogs", writing("10 mužů a psi", 0, 1, 2, 4), "10 mužů a 77 psi"),
    ],
)
def test_numbers_keep_their_digits_and_what_is_right_stays(line, system, expected):
    assert through(system, line) == expected


@pytest.mark.parametrize(
    ("line", "translation", "expected"),
    [
        ("dog", "pes.", "pes"),
        ("A dog runs,", "Pes běží.", "Pes běží,"),
        ("A dog runs?", "Pes běží.", "Pes běží?"),
        ("A dog runs.", "Pes běží", "Pes běží."),
        ('He says "stop".', "Říká „stát.“", "Říká „stát.“"),
        ('He says "stop."', "Říká stát", "Říká stát."),
        ("A dog runs.", "狗在跑。", "狗在跑。"),
        ("A dog runs.", "?!", "A dog runs."),
        ('"key": "A dog runs"', 'Pes "běží) <.', '"key": "Pes běží"'),
        ("A dog runs.", "Pes, že je, že je, že je, že", "Pes, že je."),
        ("A dog runs.", "Pes v tom parku v tom parku běží.", "Pes v tom parku běží."),
        ("A dog runs.", "Kalalalala a a a běžíííííí!!!!!", "Kala a běží."),
        ("A dog runs.", "x y y y x y y y x y y y z.", "x y z."),
        ("A dog runs.", ", Pes běží.", "Pes běží."),
        ("No no no no dog runs.", "Ne ne ne pes a tak pes a tak pes a tak.", "Ne ne ne pes a tak."),
        ("A very, very big dog.", "Moc, moc velký pes.", "Moc, moc velký pes."),
        ("No, no, no, no.", "Ne, ne, ne, ne, ne, ne.", "Ne, ne, ne, ne."),
    ],
)
def test_endings_follow_the_source_and_loops_and_strays_are_cut(line, translation, expected):
    assert through(writing(translation), line) == expected


def test_a_stand_in_may_inflect_and_is_replaced_once():
    system = writing("Píše Johnovi John Johnet zítra.", 0, 2, 2, 2, 3)
    assert through(system, "Writes to @anna today.") == "Píše @anna zítra."


def test_a_false_start_at_a_stand_in_is_cut_but_words_are_not_lost_to_one():
    assert (
        through(writing("To píše Jo Johnovi.", 0, 0, 0, 2), "Writes to @anna.") == "To píše @anna."
    )
    assert through(writing("John", 1), "Save {name}") == "Save {name}"


def random_line(draw):
    """Words, distinct spans, and tags that nest."""
    spans, parts, open_tags = draw.sample(SPANS, draw.randint(0, 6)), [], []
    items = [*spans, *draw.choices(ORDINARY.split(), k=draw.randint(1, 12))]
    for number, item in enumerate(draw.sample(items, len(items))):
        if draw.random() < 0.2:
            open_tags.append(f"t{number}")
            item = f"<t{number}>{item}"
        item += draw.choice(["", "", "", "", "", ",", ".", "!"])
        while open_tags and draw.random() < 0.4:
            item += f"</{open_tags.pop()}>"
        parts.append(
            item.capitalize() if item.isalpha() and item.isascii() and draw.random() < 0.2 else item
        )
    gaps = draw.choices([" ", " ", " ", "<br>", "\\n"], k=len(parts) - 1)
    return interleave(["", *gaps], parts) + "".join(
        f"</{tag}>" for tag in reversed(open_tags)
    ), spans


def nesting(line):
    markup = "".join(re.findall(r"</?t\d+>", line))
    root = ElementTree.fromstring(f"<line>{markup}</line>")
    return {(parent.tag, child.tag) for parent in root.iter() for child in parent}


@pytest.mark.parametrize("seed", range(4))
def test_any_mix_of_words_and_spans_keeps_its_spans_whatever_the_system_does(seed):
    draw = random.Random(seed)

    def careless(text):
        words = WORD.findall(text) or [""]
        written = draw.choices([*words, "slovo", "66", "(", '"', ","], k=draw.randint(0, 12))
        translation = " ".join(written) + draw.choice(["", ".", " !"])
        shape = len(WORD.findall(translation)), len(words)
        return translation, np.random.default_rng(draw.getrandbits(32)).random(shape) ** 8

    for _ in range(300):
        line, spans = random_line(draw)
        text = through(careless, line, READER)
        for span in spans:
            assert text.count(span) == 1, (span, line, text)
        assert nesting(text) == nesting(line), (line, text)
        assert sorted(re.findall(r"</?t\d+>", text)) == sorted(re.findall(r"</?t\d+>", line))
        assert "\0" not in text
