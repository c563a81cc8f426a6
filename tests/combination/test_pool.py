import unicodedata

import pytest

from fairseq_plugins.combination.combine import Combiner
from fairseq_plugins.combination.pool import MAX_CHARACTERS, Pool, system_names
from fairseq_plugins.combination.quotes import restyled, usual_quotes
from fairseq_plugins.combination.tokenized import TokenizedPool
from fairseq_plugins.text.errors import InputError


def pool_of(*lines, lang="cs"):
    return Pool([lines], [f"s{number}" for number in range(len(lines))], lang)


@pytest.mark.parametrize(
    "pattern",
    ["dev/{}.lv", "{}.test.lv", "/data/{}/out.lv", "newstest2017.{}.en-lv", "{}_dev.txt.gz", "{}"],
)
@pytest.mark.parametrize("names", [["KIT", "uedin-nmt", "LIUM-NMT"], ["KIT.big", "KIT"]])
def test_systems_are_named_by_what_sets_their_paths_apart(pattern, names):
    assert system_names([pattern.format(name) for name in names]) == names


def test_a_file_given_twice_is_refused():
    with pytest.raises(InputError, match="given twice"):
        Pool([], system_names(["a/KIT.lv", "a/x.lv", "a/KIT.lv"]), "lv")


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("&quot;a&quot; &amp;quot;b&#34; & apos ;", '"a" "b" \''),
        ("AT&amp;T &amp;", "AT&T &"),
        ("R&D; &notes; a&b", "R&D; &notes; a&b"),
        ("Hoy 's e @-@ mail came .", "Hoy's e-mail came."),
        ("pes řekl : &quot; Ano , pes spí . &quot;", 'Pes řekl: "Ano, pes spí."'),
        ("Ri\u0304ga", "Rīga"),
        ("Je to rušný … ￭ den .", "Je to rušný…den."),
        ("a&#10;b", "a b"),
    ],
)
def test_a_file_that_is_unlike_the_others_throughout_is_cleaned(raw, clean):
    assert pool_of(raw, "Pes spí.", "Pes bdí.").lines[0][0] == clean


def test_an_entity_or_a_spaced_stop_in_an_ordinary_file_stays():
    own = ["Napište &lt;b&gt; sem.", "Spusťte ls .", 'Řekl "ano".', 'Řekl "ne".', "Pes spí."]
    other = ["Napište <b> sem.", "Spusťte ls.", 'Řekl "ano".', 'Řekl "ne".', "Pes spí."]
    assert [row[0] for row in Pool(zip(own, other, strict=True), "ab", "cs").lines] == own


def test_an_escaped_file_keeps_the_entities_that_the_source_has():
    row = "Řekl &quot;ano&quot;.", "Řekl „ano“."
    rows = [row, ("Pište &amp;lt; a &lt;.", "Pište < a <.")]
    pool = Pool(rows, "ab", "cs", ['He said "yes".', "Type &lt; and &lt;."])
    assert [row[0] for row in pool.lines] == ['Řekl "ano".', "Pište &lt; a &lt;."]


def test_files_that_are_all_tokenised_or_all_decomposed():
    lines = [f"Pes {number} spí , že ." for number in range(10)]
    rows = [(line, line.replace("spí", "bdí")) for line in lines]
    assert Pool(rows, "ab", "cs").lines[0] == ("Pes 0 spí, že.", "Pes 0 bdí, že.")
    decomposed = unicodedata.normalize("NFD", "Příliš")
    assert pool_of(decomposed, f"{decomposed}!").lines[0][0] == decomposed


def test_classic_methods_read_escaped_tokenised_and_curly_outputs_alike():
    pool = pool_of(
        'Pes řekl: "Ano, pes spí."',
        "\ufeffPes řekl:\t„Ano, pes spí.“ ",
        "pes řekl : &quot; Ano , pes spí . &quot;",
    )
    assert len(set(TokenizedPool(pool).sentences[0])) == 1


def test_a_first_word_loses_its_capital_unless_it_is_a_name():
    pool = TokenizedPool(pool_of("Dnes spí Petr.", "Petr spí dnes."))
    assert [tokens[0] for tokens in pool.sentences[0]] == ["dnes", "Petr"]
    assert pool.write(0, ("spí", "dnes", "Petr", ".")) == "Spí dnes Petr."


def test_lower_case_outputs_stay_in_lower_case():
    pool = TokenizedPool(pool_of("pes spí", "pes bdí"))
    assert pool.write(0, ("pes", "spí", "bdí")) == "pes spí bdí"


def test_unusual_spacing_that_a_system_wrote_is_kept():
    pool = TokenizedPool(pool_of("Cena je 5€ (50%).", "Stojí 5€."))
    assert pool.write(0, pool.sentences[0][0]) == "Cena je 5€ (50%)."


def test_classic_methods_attach_quotes_and_lean_them_the_right_way():
    pool = TokenizedPool(pool_of('Je v Praze, "říká Jan.', 'Řekl: "Ano."').with_quotes("„“"))
    written = [pool.write(0, tokens) for tokens in pool.sentences[0]]
    assert written == ["Je v Praze,“ říká Jan.", "Řekl: „Ano.“"]


def test_the_usual_quotes_are_the_commonest():
    assert usual_quotes(["Řekl: „Ano.“", "„Ne,“ řekl.", 'Je "dobrý".']) == "„“"
    assert usual_quotes(["他说：“好。”所谓“民主”的"]) == "“”"
    assert usual_quotes(['„Ano."', '„Ne."', "„Snad.“"]) == "„“"
    assert usual_quotes(["Nic.", 'print("a")']) is None


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('Řekl: "Ano," a ("šel").', "Řekl: „Ano,“ a („šel“)."),
        ('Pole ["a", "b"] a git commit -m "oprava"', 'Pole ["a", "b"] a git commit -m "oprava"'),
        ('Řekl: "Čtu »Babičku« rád."', "Řekl: „Čtu »Babičku« rád.“"),
        ('"Jdu."Ticho.', "„Jdu.“Ticho."),
        ('"Začal mluvit.', "„Začal mluvit."),
        ('Film "Rocky 2" a monitor 27" a', 'Film „Rocky 2“ a monitor 27" a'),
        ('Řekl "ano" a print("ahoj"), x = "a b"', 'Řekl „ano“ a print("ahoj"), x = "a b"'),
        ('<a href="x.html">"šeit"</a> `"a"`', '<a href="x.html">„šeit“</a> `"a"`'),
        ('  "title": "Pes spí",', '  "title": "Pes spí",'),
        ("Il a dit : « Bonjour ! »", "Il a dit : « Bonjour ! »"),
        ('一次 "小 "的手术', "一次 „小 “的手术"),
        ('所谓"民主"的人说："好。"他', "所谓„民主“的人说：„好。“他"),
    ],
)
def test_only_real_quotations_are_restyled(line, expected):
    assert restyled(line, "„“") == expected


def test_an_overlong_line_is_refused_by_system_and_number():
    with pytest.raises(InputError, match="s0, line 1: more than 10,000 characters"):
        pool_of(*["a" * (MAX_CHARACTERS + 1)] * 2)


@pytest.mark.parametrize("method", ["vote", "consensus"])
def test_real_escaped_and_tokenised_submissions_come_out_clean(shared_data, method):
    folder = shared_data / "wmt17-en-lv" / "systems"
    names = ["usfd-consensus-kit", "usfd-consensus-qt21", "C-3MA"]
    columns = [(folder / f"{name}.lv").read_text(encoding="utf-8").split("\n") for name in names]
    rows = [row for i, row in enumerate(zip(*columns, strict=True)) if i < 40 or "&" in row[1]]
    lines = list(Combiner.make(Pool(rows, names, "lv"), method=method).translations())
    assert rows[0][2].startswith("\ufeff") and any(
        "&quot;" in row[1] or "&amp;" in row[1] for row in rows
    )
    assert not [
        x for x in lines if x.endswith(" .") or "&quot;" in x or "&amp;" in x or "\ufeff" in x
    ]


def test_long_lines_of_many_systems_are_refused():
    with pytest.raises(InputError, match="line 1: more than 200,000 characters in all"):
        pool_of(*["a" * 9000] * 23)
