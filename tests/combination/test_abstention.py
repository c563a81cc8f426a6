import pytest

from fairseq_plugins.combination.abstention import Reason, find_abstentions
from fairseq_plugins.combination.combine import Combiner
from fairseq_plugins.combination.copies import copies_in
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.text.errors import InputError

SOURCE = "The old dog sleeps in front of our house, because the sun has been shining all day."
GOOD = [
    "Starý pes spí před naším domem, protože celý den svítí slunce.",
    "Ten starý pes spí před naším domem, neboť slunce svítí celý den.",
    "Starý pes leží před domem, protože celý den svítilo slunce.",
]
REFUSAL = "I apologize, but I don't feel comfortable translating that text into Czech."
FAULTY = [
    ("", Reason.EMPTY),
    (REFUSAL, Reason.COMMENTARY),
    (f"Here is the translation: {GOOD[0]}", Reason.COMMENTARY),
    (f"{GOOD[0]} (Poznámka: výraz lze chápat dvojím způsobem.)", Reason.COMMENTARY),
    (f"Zde máte požadovaný český překlad: {GOOD[0]}", Reason.COMMENTARY),
    ("Omlouvám se, ale tento obsah bohužel nemohu zpracovat ani upravit.", Reason.UNRELATED),
    ("Starý pes spí před naším domem, protože", Reason.CUT_OFF),
    ("Starý pes.", Reason.CUT_OFF),
    (
        "Starý pes spí před naším domem, protože celý den celý den celý den celý den svítí.",
        Reason.LOOP,
    ),
]
CHOOSING = ["vote", "consensus", "quality"]


def combine(rows, source=None, **settings):
    pool = Pool(rows, [f"s{number}" for number in range(len(rows[0]))], "cs", source)
    return list(Combiner.make(pool, **settings).translations())


@pytest.mark.parametrize("source", [None, SOURCE])
@pytest.mark.parametrize(("line", "reason"), FAULTY)
def test_what_is_no_translation_abstains(line, reason, source):
    found = find_abstentions([line, *GOOD], "cs", source)
    assert found == [reason, None, None, None]


@pytest.mark.parametrize("method", CHOOSING)
def test_even_the_most_trusted_system_pulls_nothing_where_it_abstains(method):
    for line, _ in [*FAULTY, ("pes " * 5000, Reason.LOOP)]:
        with_it = combine([[line, *GOOD]], method=method, system_weights=[50, 1, 1, 1])
        assert with_it == combine([GOOD], method=method, system_weights=[1, 1, 1])


@pytest.mark.parametrize("method", CHOOSING)
def test_the_majoritys_handles_beat_a_refusal(method):
    """Case 56."""
    row = [*["@user3 @user2"] * 4, 'There is nothing to say about "@user3" and "@user2". ' * 3]
    assert combine([row], method=method) == ["@user3 @user2"]


@pytest.mark.parametrize(
    "line", [REFUSAL, "Starý pes.", "Nemohu to udělat, protože je to těžké. " * 6, SOURCE]
)
def test_the_source_tells_when_the_majority_is_wrong(line):
    assert combine([[line, line, f"{line} ", GOOD[0]]], [SOURCE]) == GOOD[:1]


def test_nothing_abstains_for_what_the_source_says_too():
    source = "I cannot translate it, ha ha ha ha ha ha ha ha ha ha"
    row = [
        "I cannot translate it, cha cha cha cha cha cha cha cha cha cha",
        "Nejde to přeložit, ha ha ha ha ha ha ha ha",
    ]
    assert find_abstentions(row, "cs", source) == [None, None]


def test_a_blank_source_line_stays_blank():
    assert combine([["", "Zadejte prosím text.", "Co mám udělat?"]], [""]) == [""]


def test_addresses_handles_tags_and_placeholders_are_to_be_copied():
    source = "Ask @anna (not COVID-19) at https://a.org/b or <b>{name}</b>, 5 % of %s [sic]."
    assert copies_in(source) == ["@anna", "https://a.org/b", "<b>", "{name}", "</b>", "%s"]


@pytest.mark.parametrize("method", CHOOSING)
@pytest.mark.parametrize("text", ["", " to je pravda"])
def test_what_must_be_copied_is_copied(method, text):
    """Case 57."""
    row = [f"@uživatel44{text}"] * 4 + [f"@user44{text}"] * 2
    source = ["@user44" + (text and " that is true")]
    assert combine([row], method=method) == row[:1]
    assert combine([row], source, method=method) == row[-1:]


@pytest.mark.parametrize("method", CHOOSING)
def test_a_shifted_file_is_reported_and_has_no_vote(method, caplog):
    """Case 58."""
    lines = [" ".join(f"{letter}{number}" for letter in "abcd") for number in range(30)]
    rows = [[line, line.upper()[:3] + line[3:], lines[i - 1]] for i, line in enumerate(lines)]
    chosen = combine(rows, method=method, system_weights=[2, 1, 50])
    assert all(line in row[:2] for line, row in zip(chosen, rows, strict=True))
    assert [record.args for record in caplog.records] == [("s2",)]


@pytest.mark.parametrize("method", ["confusion", "memt"])
def test_the_papers_methods_refuse_a_source(method):
    with pytest.raises(InputError, match="does not read the source"):
        combine([GOOD], [SOURCE], method=method)


@pytest.mark.parametrize(
    ("row", "reasons"),
    [
        (["Starý pes spí před naším domem, protože", GOOD[1]], [Reason.CUT_OFF, None]),
        (["Starý pes.", "", GOOD[0]], [None, Reason.EMPTY, None]),
        (
            ["Vláda schválila nový rozpočet", "Kabinet dnes dal zelenou návrhu státních výdajů."],
            [None, None],
        ),
    ],
)
def test_of_two_voters_neither_is_a_majority(row, reasons):
    assert find_abstentions(row, "cs") == reasons


@pytest.mark.parametrize("method", CHOOSING)
def test_a_copy_is_whole_and_no_reason_to_leave_a_line_untranslated(method):
    source, translated = "Good morning everyone #blessed", "Dobré ráno všem #požehnaný"
    assert combine([[translated] * 4 + [source]], [source], method=method) == [translated]
    row = ["@user44 ahoj", "@user44 ahoj", "@user4 ahoj"]
    assert combine([row], ["@user4 hi"], method=method) == row[-1:]


MUSEUM = "The museum is closed on Mondays.", "Muzeum je v pondělí zavřené."


@pytest.mark.parametrize("junk", ["Překlad: {}", "{} Snad pomohlo!", "{}<|im_end|>", "```{}```"])
def test_a_majoritys_line_beats_the_same_with_more(junk):
    assert combine([[junk.format(MUSEUM[1]), MUSEUM[1], MUSEUM[1]]]) == [MUSEUM[1]]


@pytest.mark.parametrize(
    ("source", "good", "bad"),
    [
        (*MUSEUM, f"Překlad: {MUSEUM[1]}"),
        (*MUSEUM, "Promiňte, nemohu s tím pomoci."),
        ("Save your changes.", "Uložte změny.", "Save your changes"),
        ("## Getting started", "## Začínáme", "První kroky"),
        ("    - Install it", "    - Nainstalujte to", "- Nainstalujte to"),
        (
            "Click <b>Save</b> or <b>Exit</b>.",
            "Dejte <b>Uložit</b> či <b>Konec</b>.",
            "Dejte <b>Uložit</b> či Konec.",
        ),
        ("Great job 🎉🎉🎉", "Dobrá práce 🎉🎉🎉", "Dobrá práce"),
    ],
)
def test_with_the_source_one_good_line_beats_two_bad_ones(source, good, bad):
    assert combine([[bad, bad, good]], [source]) == [good]


@pytest.mark.parametrize(
    ("source", "row"),
    [
        ("Best,", ["よろしくお願いいたします。"] * 2 + ["最高、"]),
        (
            "Please close the door when you leave the room.",
            ["กรุณาปิดประตูเมื่อออกจากห้อง"] * 2 + ["กรุณาปิดประตูด้วยเมื่อคุณออกจากห้อง"],
        ),
        ("lfg $tslq lol", ["lfg $tslq lol"] * 2 + ["Připravte si další informace."]),
    ],
)
def test_the_source_silences_no_sound_majority(source, row):
    assert find_abstentions(row, "xx", source)[:2] == [None, None]


def test_a_file_that_slips_midway_and_a_shifted_source_are_reported(caplog):
    lines = [
        " ".join(f"{n}{letter}" for letter in "abcdefghijklmnop"[: 6 + n * 7 % 10])
        for n in range(100, 190)
    ]
    rows = [[line, line, lines[i - (i >= 50)]] for i, line in enumerate(lines)]
    assert combine(rows) == lines and [record.args for record in caplog.records] == [("s2", 51)]
    combine([[line] * 2 for line in lines], lines[1:] + lines[:1])
    assert "the source seems to be a line off" in caplog.text


@pytest.mark.parametrize(
    ("source", "row"),
    [
        (
            "https://a.org/the-dog-is-here",
            ["https://a.org/the-dog-is-here", "https://a.org/pes-je-tu"],
        ),
        ("Q. Can I pay by card?", ["Otázka: Mohu platit kartou?", "Q. Mohu platit kartou?"]),
        ("1.5 Inch strap", ["1,5palcový popruh", "1.5 palce popruh"]),
    ],
)
def test_an_address_a_label_and_a_quantity_of_the_source_are_no_faults(source, row):
    assert find_abstentions(row, "cs", source) == [None, None]


@pytest.mark.parametrize("method", CHOOSING)
def test_without_the_source_what_most_systems_copy_is_copied(method):
    row = ["@ 用户3 @ 用户2", "@user3 @user2", "@user3，@user2", "@user3 和 @user2"]
    assert combine([row], method=method, system_weights=[50, 1, 1, 1])[0] in row[1:]


@pytest.mark.parametrize(
    ("lang", "source", "good", "odd"),
    [
        ("de", "I cannot really help him.", "Ich kann ihm nicht helfen.", "Ich kann ihm helfen."),
        (
            "cs",
            "@user44 That's great, thanks!",
            "@uživatel44 To je skvělé, díky!",
            "@user44 That’s great, thanks",
        ),
        ("de", "Rage Against the Machine", "Rage Against the Machine", "Wut gegen die Maschine"),
        (
            "en",
            None,
            "Please note that the shop is closed on Monday and on holidays.",
            "The shop is",
        ),
        ("de", "Careful, the floor is wet.", "Achtung: Der Boden ist nass.", "Der Boden ist nass."),
        ("zh", "1. Open the box.", "1、打开盒子。", "1. 关闭盒子。"),
        ("cs", None, "a &lt; b platí", "a je menší než b"),
    ],
)
def test_a_sound_majority_beats_an_odd_line(lang, source, good, odd):
    pool = Pool([[good] * 3 + [odd]], "abcd", lang, source and [source])
    assert list(Combiner.make(pool).translations()) == [good]


def test_a_remark_in_the_source_excuses_no_other():
    source, good = (
        "Please note that the museum is closed on Monday.",
        "Muzeum je v pondělí zavřené.",
    )
    assert combine([[REFUSAL, REFUSAL, good]], [source]) == [good]
