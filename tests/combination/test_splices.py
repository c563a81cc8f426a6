"""What each rule may join, and that the result is made of the inputs' own characters."""

import random
from itertools import pairwise, product

import pytest

from fairseq_plugins.combination.combine import Combiner, tune_combination
from fairseq_plugins.combination.method import METHODS, SPLICES
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.combination.vote.tokens import read_translations

# Case 53, and more of its kind.
AWKWARD = [
    *('print("ahoj") a x = a[i]', '27" a', '<a href="x.html">šeit</a>', "{name} : %s", "3,5 %"),
    *("Il a dit : « Bonjour ! »", "&lt;b&gt;", "    odsazeno", "\tA\tB ", "他说：“好。”我们走吧！"),
    *(
        "perfektní. :D",
        "page.html#section7",
        "*zatím*",
        "1.-3.",
        "a\u200bb\xa0c  d",
        "👨‍👩‍👧",
        "ไปไหนมา",
    ),
    *(
        '"Ano," řekl.',
        "e\u0301",
        "&quot;",
        "ls .",
        "'s",
        " ",
        "``a''",
        "(",
        "]",
        "。",
        "\u0301",
        "\x01",
    ),
]
SETTINGS = [
    *({"options": {"splice": rule}} for rule in SPLICES),
    *({"method": method} for method in METHODS if method != "vote"),
]


def pool_of(rows, lang="cs"):
    return Pool(rows, [f"s{number}" for number in range(len(rows[0]))], lang)


def combine(lines, rule=None, lang="cs", **settings):
    combiner = Combiner.make(pool_of([lines], lang), options={"splice": rule}, **settings)
    return next(combiner.translations())


def reachable(lines, lang="cs", rule=None):
    """The lines that differ from one input by a splice from the other."""
    found = set()
    for weights in ([9, 1], [1, 9]):
        pool = pool_of([lines], lang)
        combiner = Combiner.make(pool, options={"splice": rule}, system_weights=weights)
        found |= {entry.text for entry in next(combiner.nbest(1000))}
    return found - set(lines)


def awkward_line(rng):
    return "".join(rng.choice(AWKWARD) + rng.choice(["", " "]) for _ in range(rng.randint(1, 5)))


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_unanimous_inputs_come_out_unchanged(settings):
    rng = random.Random(0)
    lines = [*AWKWARD, *(awkward_line(rng) for _ in range(150)), ""]
    for part in (lines, ["git add ."] * 10, *([line] for line in AWKWARD)):
        pool = pool_of([[line] * 3 for line in part])
        assert list(Combiner.make(pool, **settings).translations()) == part


def test_a_learnt_style_of_quotes_spares_unanimous_lines_and_a_given_one_does_not():
    rows = [['Řekl "ano".'] * 3, ['Řekl "ne".', 'Řekl "ne".', 'Pravil "ne".']]
    pool, restyled = pool_of(rows), ["Řekl „ano“.", "Řekl „ne“."]
    references = [[line] for line in restyled]
    learnt, given = (tune_combination(pool, references, quotes=own) for own in (None, "„“"))
    assert list(Combiner.make(pool, learnt).translations()) == ['Řekl "ano".', restyled[1]]
    assert list(Combiner.make(pool, given).translations()) == restyled
    assert list(Combiner.make(pool, quotes="„“").translations()) == restyled


@pytest.mark.parametrize("rule", SPLICES)
def test_every_two_neighbouring_characters_are_neighbours_in_an_input(rule):
    rng = random.Random(1)
    words = [*(own for own in AWKWARD if not {*own} & {*'"«“&'}), "Pes", "spí.", "a,", "kočka"]
    rows = []
    for _ in range(120):
        line = rng.choices(words, k=rng.randint(3, 14))
        versions = ([rng.choice(words) if rng.random() < 0.2 else w for w in line] for _ in "abcd")
        rows.append([" ".join(version) for version in versions])
    pool = pool_of(rows)
    combiner = Combiner.make(pool, options={"splice": rule})
    for row, entries in zip(pool.lines, combiner.nbest(5), strict=True):
        written = {pair for line in row for pair in pairwise(f"^{line}$")}
        assert all({*pairwise(f"^{entry.text}$")} <= written for entry in entries)
        assert rule != "line" or {entry.text for entry in entries} <= set(row)


def test_pieces_join_to_their_line():
    rng = random.Random(2)
    lines = [awkward_line(rng) for _ in range(500)]
    assert ["".join(own.pieces) for own in read_translations(lines, "cs")] == lines


@pytest.mark.parametrize(
    "kept", ["perfektní. :D", "page.html#section7", "*zatím*", "1.-3.", "3,5%"]
)
@pytest.mark.parametrize("rule", ["clause", "word"])
def test_a_spliced_line_keeps_its_systems_spacing(kept, rule):
    """Case 54."""
    lines = [
        f"  {first} pes spí, když {second} {kept} tady, ale {third} ne."
        for first, second, third in (
            ("Starý", "je", "my"),
            ("Velký", "není", "my"),
            ("Velký", "je", "oni"),
        )
    ]
    assert combine(lines, rule) == f"  Velký pes spí, když je {kept} tady, ale my ne."


def test_the_majoritys_spacing_wins():
    assert combine(["Je to 3,5% ", "Je to 3,5 %", "Je to 3,5 %"]) == "Je to 3,5 %"


def test_each_rule_reaches_more_than_the_safer_one():
    def line(a, b, c, d):
        return f"{a} pes {b}, když {c}. Kočka {d}."

    choices = ("Velký", "Starý"), ("spí", "leží"), ("prší", "lije"), ("pije", "loví")
    lines = [line(*words) for words in zip(*choices, strict=True)]
    line_, sentence, clause, word = (reachable(lines, rule=rule) for rule in SPLICES)
    assert not line_ and sentence < clause < word <= {line(*own) for own in product(*choices)}
    assert sentence == {line("Velký", "spí", "prší", "loví"), line("Starý", "leží", "lije", "pije")}
    assert not any("Velký pes leží" in text or "Starý pes spí" in text for text in clause)


@pytest.mark.parametrize(
    ("lang", "first", "second"),
    [
        ("cs", "Doufám, že přijde včas.", "Přeji si, aby přišel brzy."),
        ("cs", "Firma, jak víme, včera zkrachovala.", "Podnik, jak víme, včera zanikl."),
        ("cs", "Byla jsem doma. Pak jsem spala.", "Byl jsem venku. Pak jsem usnul."),
        ("cs", "Včera prší, a my jsme doma.", "Lije, a my jsme včera venku."),
        ("cs", "Stalo se to 3. Května tady.", "Bylo to 3. Května tam."),
        ("cs", "Mluvil s prof. Novákem doma.", "Viděl se s prof. Novákem venku."),
        ("cs", "Je to *moc, ale* dobré.", "Bylo to moc, ale slabé."),
        ("cs", "Tam je kamera. Zhasla včera.", "Tady je foťák. Zhasl dnes."),
        ("de", "Ich werde Vor- und Nachteile zeigen.", "Ich zeige Vor- und Nachteile."),
        ("de", "Sie dürfen alle, die kommen, die Wahl haben.", "Sie haben, die kommen, die Wahl."),
        ("de", "Er hat den Mann, der dort steht, gesehen.", "Er sah einen Mann, der hier wartet."),
        ("de", "Erwähne bitte, dass du ihn kennst.", "Sagen Sie, dass Sie es wissen."),
        ("de", "Er schloss sich Tom, Ben und Eva an.", "Er ging zu Tom, Ben und Eva."),
        (
            "de",
            "Sag mir, wer du bist. Ich kenne dich nicht.",
            "Sag mir, wer Sie sind. Ich kenne Sie.",
        ),
    ],
)
def test_clauses_that_depend_on_each_other_are_not_mixed(lang, first, second):
    assert not reachable([first, second], lang)


def test_chinese_is_spliced_without_spaces():
    """Case 55."""
    lines = [
        "今天下雨，我们在家，看了2部电影。",
        "今天下雪，我们在家，看了2本书。",
        "今天下雨，他们出门，看了2本书。",
    ]
    assert combine(lines, lang="zh") == "今天下雨，我们在家，看了2本书。"


def test_a_long_input_gives_the_same_lines_as_its_parts():
    rows = [
        [f"Pes {n} spí. Kočka {word}." for word in ("pije", "loví", "pije")] for n in range(300)
    ]
    assert list(Combiner.make(pool_of(rows)).translations()) == [row[0] for row in rows]


def test_untuned_a_line_gets_no_quotation_marks_that_its_systems_lack():
    rows = [["Řekl „ano“.", 'Řekl "ano".', 'Řekl "ano".']] * 3 + [
        ["Dí „ne“.", "Dí „ne“.", "Dí „ne“!"]
    ] * 3
    rows += [['Spusťte echo "a"'] * 2 + ['Zadejte echo "a"']]
    lines = list(Combiner.make(pool_of(rows)).translations())
    assert (lines[0], lines[-1]) == ("Řekl „ano“.", 'Spusťte echo "a"')
    assert (
        next(Combiner.make(pool_of(rows), options={"splice": "line"}).translations())
        == 'Řekl "ano".'
    )


def test_a_line_of_thousands_of_tokens_is_chosen_whole():
    rng = random.Random(3)
    parts = ["".join(chr(rng.randrange(0x4E00, 0x6000)) for _ in range(1500)) for _ in range(3)]
    lines = ["。".join(part + "甲乙"[i == own] for i, part in enumerate(parts)) for own in range(3)]
    assert combine(lines, lang="zh") in lines


def test_quotes_are_restyled_as_pairs_or_not_at_all():
    french = ["Il a dit « oui ».", "Il a dit « oui ».", 'Il a dit "oui".']
    assert combine(french, lang="fr") == combine(french, lang="fr", quotes="“”") == french[0]
    assert combine(['Řekl "ano".', 'Řekl "ano".', "Řekl „ne“."], quotes="keep") == 'Řekl "ano".'


def test_plain_marks_are_code_where_a_system_that_writes_curly_ones_has_them_too():
    rows = [['Řekl "ano".', "Řekl „ano“."]] * 9 + [['return "yes"  # ano', 'return "yes"  # jo']]
    lines = [row[0] for row in pool_of(rows).with_quotes("„“").lines]
    assert lines == ["Řekl „ano“."] * 9 + [rows[-1][0]]
