import json
import random
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from fairseq_plugins.combination import attribution, explanation
from fairseq_plugins.combination.abstention import Reason
from fairseq_plugins.combination.explanation import explain, explanation_paths, write_explanation
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.combination.vote.tokens import tokens_of
from fairseq_plugins.text.errors import InputError

MARKUP = '<script>alert(1)</script> <unk> </style> &amp; {{ 1 }} <img src="x.png">'
ODD_NAME = '</style><b>"odd"&co'


def make_pool(rows, lang="cs", names=None, source=None, abstentions=None):
    """With the lines as given, and no abstentions but those given."""
    names = names or [chr(ord("A") + system) for system in range(len(rows[0]))]
    pool = Pool([["a"] * len(names)] * len(rows), names, lang, source)
    pool.lines = pool.written = rows
    pool.abstentions = abstentions or [[None] * len(names) for _ in rows]
    return pool


def credits(output, *inputs, **options):
    pool = make_pool([inputs], **options)
    (line,) = explain(pool, [output])
    return [(text, "".join(pool.systems[each] for each in spans)) for text, spans in line.parts]


def test_a_line_that_equals_an_input_is_one_part():
    rows = [["Ano. Prší."] * 3, ["Ano. Prší.", "Ano. Leje.", "Ano. Prší."], ["", "", ""]]
    lines = explain(make_pool(rows), [row[0] for row in rows])
    assert [line.kind for line in lines] == ["unanimous", "chosen", "unanimous"]
    assert lines[1].parts == [("Ano. Prší.", {0: (0, 10), 2: (0, 10)})]


def test_the_cut_is_at_a_clause_mark_though_the_match_goes_on():
    assert credits(
        "Vlak nejel, protože v noci sněžilo.",
        "Vlak nejel, protože v noci padal sníh.",
        "Spoj zrušili, protože v noci sněžilo.",
    ) == [("Vlak nejel, ", "A"), ("protože v noci sněžilo.", "B")]


def test_a_sentence_end_is_a_better_cut_than_a_comma():
    assert credits(
        "Vlak nejel. Víme, že sněžilo.",
        "Vlak nejel. Víme, že padal sníh.",
        "Spoj zrušili. Víme, že sněžilo.",
    ) == [("Vlak nejel. ", "A"), ("Víme, že sněžilo.", "B")]


def test_a_sentence_that_all_wrote_is_a_part_of_its_own():
    assert credits(
        "Dobrý den. Vlak nejel. Je nám to líto.",
        "Dobrý den. Vlak nejel. Omlouváme se.",
        "Dobrý den. Spoj zrušili. Je nám to líto.",
    ) == [("Dobrý den. ", "AB"), ("Vlak nejel. ", "A"), ("Je nám to líto.", "B")]


def test_text_without_spaces():
    assert credits(
        "今天下雨，我们不出门。", "今天下雨，我们待在家里。", "今天有雨，我们不出门。", lang="zh"
    ) == [("今天下雨，", "A"), ("我们不出门。", "B")]


def test_a_common_word_elsewhere_in_a_line_earns_nothing():
    first = "Pes spal na gauči celé dlouhé odpoledne zatímco venku hustě pršelo"
    stray = "Kočka, a myš tiše seděly doma když tam zrovna hodně lilo"
    near = "Pejsek ležel celé odpoledne a venku lilo"
    output = first.replace("zatímco", "a")
    assert credits(output, first, stray)[1] == ("a ", "")
    assert tuple(names for _, names in credits(output, first, stray, near)) == ("A", "C", "A")


def test_what_no_system_wrote_is_one_part():
    assert credits("Pes dnes zase spí doma.", "Pes spí doma.", "Pes leží.") == [
        ("Pes ", "AB"),
        ("dnes zase ", ""),
        ("spí doma.", "A"),
    ]


def test_a_repeated_stretch_is_found_in_its_own_place():
    rows = [["Ano. Pes spí. Ano.", "Jo. Pes leží. Jo."]]
    (line,) = explain(make_pool(rows), ["Ano. Pes leží. Ano."])
    assert [part.spans for part in line.parts] == [{0: (0, 4)}, {1: (4, 13)}, {0: (14, 18)}]


def test_a_system_that_abstains_is_not_credited():
    inputs = "Prší. Jdu domů.", "Leje. Jdeme.", "Prší. Jdeme. " * 100_000
    reasons = [[None, None, Reason.LOOP]]
    assert credits("Prší. Jdeme.", *inputs, abstentions=reasons) == [
        ("Prší. ", "A"),
        ("Jdeme.", "B"),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_parts_join_to_the_line_and_are_where_they_are_said_to_be(seed):
    rng = random.Random(seed)
    words = ["se", "Pes", "spí", "nejneobvyklejší", "12", "שלום", "<unk>", *"a,.?„“雨天，。🙂"]
    spaces = [" "] * 8 + ["  ", "\t", "\xa0"]

    def text(choice):
        return rng.choice(["", "", "  "]) + "".join(word + rng.choice(spaces) for word in choice)

    rows, outputs, abstentions = [], [], []
    for _ in range(150):
        base = rng.choices(words, k=rng.randrange(30))
        row = [[w if rng.random() < 0.8 else rng.choice(words) for w in base] for _ in range(4)]
        donor, mixed = rng.choice(row), []
        for place in range(len(base)):
            donor = donor if rng.random() < 0.8 else rng.choice(row)
            mixed.append(donor[place] if rng.random() < 0.97 else "nové")
        rows.append(list(map(text, row)))
        outputs.append(text(mixed) if rng.random() < 0.9 else rng.choice(rows[-1]))
        abstentions.append([None, None, None, rng.choice([None, Reason.LOOP])])
    for line in explain(make_pool(rows, abstentions=abstentions), outputs):
        assert "".join(part.text for part in line.parts) == line.output
        for part in line.parts:
            for system, (start, end) in part.spans.items():
                assert not line.abstentions[system]
                assert tokens_of(line.inputs[system][start:end]) == tokens_of(part.text)
        for row in explanation._rows(line):
            assert "".join(text for text, _ in row.stretches) == line.inputs[row.systems[0]]


def test_longest_matches_equal_those_of_a_plain_search():
    rng = random.Random(0)
    for _ in range(500):
        code, *texts = ("".join(rng.choices("aabbc", k=rng.randrange(20))) for _ in range(3))
        assert attribution._longest_matches(code, texts) == [
            max(end - start for start in range(end + 1) if code[start:end] in "|".join(texts))
            for end in range(len(code) + 1)
        ]


@pytest.mark.parametrize("alphabet", ["雨天", "雨天下今我们不出门待在家里有，"])
def test_the_longest_lines_are_explained(alphabet):
    rng = random.Random(1)
    inputs = ["".join(rng.choices(alphabet, k=10_000)) for _ in range(4)]
    output = "".join(rng.choice(inputs)[start : start + 20] for start in range(0, 10_000, 20))
    parts = credits(output, *inputs, lang="zh")
    assert "".join(text for text, _ in parts) == output


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("page.html", ["page.html", "page.json"]),
        ("page.json", ["page.html", "page.json"]),
        ("page.json.gz", ["page.html.gz", "page.json.gz"]),
        ("run.1", ["run.1", "run.1.json"]),
    ],
)
def test_either_name_gives_both_files(tmp_path, name, expected):
    assert explanation_paths(tmp_path / name) == tuple(tmp_path / each for each in expected)


@pytest.mark.parametrize("name", ["-", ".", "/dev/null"])
def test_the_page_must_be_a_file(name):
    with pytest.raises(InputError, match="name a file"):
        explanation_paths(name)


def test_importing_is_light():
    check = "assert not {'numba', 'jinja2'} & set(sys.modules)"
    code = f"import sys, {explanation.__name__}; {check}"
    subprocess.run([sys.executable, "-c", code], check=True)


ROWS = [
    ["Prší. Jdu domů.", "Leje. Jdeme.", "I cannot. " * 500],
    [f"\t  {MARKUP}  a", MARKUP, "x"],
    ["שלום, עולם."] * 3,
]
OUTPUTS = ["Prší. Jdeme.", ROWS[1][0], ROWS[2][0]]


@pytest.fixture(scope="module")
def pool():
    abstentions = [[None, None, Reason.COMMENTARY], [None] * 3, [None] * 3]
    source = ["It rains. We go.", MARKUP, "Hello, world."]
    return make_pool(ROWS, "cs", ["A", ODD_NAME, "C"], source, abstentions)


@pytest.fixture(scope="module")
def path(pool, tmp_path_factory):
    path = tmp_path_factory.mktemp("explanation") / "page.html"
    write_explanation(path, pool, OUTPUTS)
    return path


def test_the_json(path):
    content = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    assert (content["format"], content["version"]) == ("morphmt explanation", 1)
    assert content["summary"]["lines"] == {"unanimous": 1, "chosen": 1, "spliced": 1}
    assert content["summary"]["systems"]["C"] == {
        "share": round(len(OUTPUTS[2]) / len("".join(OUTPUTS)), 4),
        "share_alone": 0,
        "abstentions": {"refusal or commentary": 1},
    }
    assert content["lines"][0] == {
        "line": 1,
        "source": "It rains. We go.",
        "output": "Prší. Jdeme.",
        "kind": "spliced",
        "parts": [
            {"text": "Prší. ", "systems": {"A": [0, 5]}},
            {"text": "Jdeme.", "systems": {ODD_NAME: [6, 12]}},
        ],
        "inputs": dict(zip(content["systems"], ROWS[0], strict=True)),
        "abstentions": {"C": "refusal or commentary"},
    }


def test_the_page_holds_no_markup_from_its_input(path):
    html = path.read_text(encoding="utf-8")
    assert not any(tag in html for tag in ("<script", "<img", "<unk>", '<b>"odd'))
    assert html.count("</style>") == html.count("<style>")


def test_a_failure_leaves_both_old_files(pool, tmp_path, monkeypatch):
    paths = explanation_paths(tmp_path / "page.html")
    for each in paths:
        each.write_text(explanation.FORMAT)
    monkeypatch.setattr(explanation, "_as_json", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_explanation(paths[0], pool, OUTPUTS)
    assert [each.read_text() for each in tmp_path.iterdir()] == [
        explanation.FORMAT,
        explanation.FORMAT,
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_page_in_a_narrow_browser_without_scripts(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(java_script_enabled=False, viewport={"width": 360, "height": 3000})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator(".output").all_inner_texts() == OUTPUTS
        assert page.locator("#line-1 .inputs mark").all_inner_texts() == ["Prší.", "Jdeme."]
        assert ODD_NAME in page.locator("#line-1 .result ul").inner_text()
        abstention = page.locator(".abstains").inner_text()
        assert "refusal or commentary" in abstention and "5,000 characters in all" in abstention
        assert page.locator("#line-3 .output:dir(rtl) .all").count() == 1
        for label, line in (("Unanimous", 3), ("With abstentions", 1), ("Equal to", 2)):
            page.locator("label", has_text=label).click()
            (shown,) = page.locator("article:visible").all()
            assert shown.get_attribute("id") == f"line-{line}"


def test_a_file_that_the_user_did_not_name_is_replaced_only_if_it_is_an_explanation(path):
    assert explanation_paths(path) == explanation_paths(path.with_suffix(".json"))
    path.with_name("results.json").write_text("{}")
    with pytest.raises(InputError, match="results.json would be replaced"):
        explanation_paths(path.with_name("results.html"))
