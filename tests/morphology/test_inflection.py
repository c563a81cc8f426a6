import lzma
import math
import struct

import pytest
from ufal import morphodita

from fairseq_plugins.morphology.conllu import read_conllu
from fairseq_plugins.morphology.form_sources import load_dictionary, read_forms
from fairseq_plugins.morphology.inflection import inflect, parse_tag
from fairseq_plugins.morphology.tags import compatible, make_tag
from fairseq_plugins.morphology.tagsets import from_prague
from fairseq_plugins.text.errors import InputError


def table(tmp_path, *rows):
    path = tmp_path / "table.tsv"
    path.write_text("".join(row.replace(" ", "\t").replace("_", " ") + "\n" for row in rows))
    return path


def best(dictionary, lemma, tag):
    return inflect(dictionary, lemma, parse_tag(tag))[0][0]


def write_morphodita(path, lemma, forms):
    """A Czech dictionary of one lemma, in which each form is a root with an empty suffix."""
    lemma, count = lemma.encode(), len(forms)
    longest = max(len(form.encode()) for form in [*forms.values(), lemma.decode()])
    hash_sizes = bytes([longest + 1]) + struct.pack("<3I", 1, 2**8, 2**16)
    hash_sizes += struct.pack("<I", 1) * (longest - 2)
    data = b"\x0f" + hash_sizes * 2 + struct.pack("<IBB", 1, 0, len(lemma)) + lemma
    data += bytes([0, count])
    previous = lemma
    for number, form in enumerate(map(str.encode, forms.values())):
        data += bytes([2 | 8, len(previous), len(form)]) + form + struct.pack("<H", number)
        previous = form
    data += struct.pack("<H", count) + b"".join(b"\x0f" + tag.encode() for tag in forms)
    classes = [count, *range(count), *range(count + 1), *range(count)]
    suffix = struct.pack(f"<{len(classes)}H", *classes)
    data += struct.pack("<B4I", 1, 2, 0, len(suffix), len(suffix)) + suffix + bytes(2)
    packed = lzma.compress(data, lzma.FORMAT_ALONE, preset=0)
    # MorphoDiTa's stream lacks the end marker, a few bytes, that Python's has.
    for marker in range(1, 12):
        stream = packed[13:-marker]
        check = (len(data) * 19991 + len(stream) * 199999991 + 1234567890) % 2**32
        path.write_bytes(
            struct.pack("<B3I", 0, len(data), len(stream), check) + packed[:5] + stream
        )
        if morphodita.Morpho.load(str(path)):
            return


def test_the_longest_shared_ending_decides(tmp_path):
    rows = ["žena ženě N;DAT;SG", "cena ceně N;DAT;SG", "ruka ruce N;DAT;SG"]
    dictionary = load_dictionary([table(tmp_path, *rows)], "cs")
    assert best(dictionary, "pěna", "N;DAT;SG") == "pěně"
    assert best(dictionary, "louka", "NOUN|Case=Dat|Gender=Fem|Number=Sing") == "louce"
    assert best(dictionary, "dělat", "V;NFIN") == "dělat"


def test_prefixes_and_auxiliaries_carry_over(tmp_path):
    rows = ["nový nejnovější ADJ;SPRL", "dělat budu_dělat V;FUT;1;SG"]
    dictionary = load_dictionary([table(tmp_path, *rows)], "cs")
    assert best(dictionary, "zdravý", "ADJ;SPRL") == "nejzdravější"
    assert best(dictionary, "psát", "V;FUT;1;SG") == "budu psát"


def test_finnish_endings_harmonise_and_cases_share_their_stems(tmp_path):
    stems = {"talo": "talo", "katu": "kadu", "lintu": "linnu", "kukka": "kuka", "ranta": "ranna"}
    rows = [
        f"{lemma} {stem}{ending} N;{case};SG"
        for lemma, stem in stems.items()
        for ending, case in (("ssa", "IN+ESS"), ("lla", "AT+ESS"))
    ]
    dictionary = load_dictionary([table(tmp_path, *rows, "matto matolla N;AT+ESS;SG")], "fi")
    assert best(dictionary, "pöllö", "N;IN+ESS;SG") == "pöllössä"
    assert best(dictionary, "katto", "N;IN+ESS;SG") == "katossa"


def test_frequency_ranks_forms_and_other_tags_come_after(tmp_path):
    words = [("Mužové", "Plur"), ("muži", "Plur"), ("muži", "Plur"), ("muž", "Sing")]
    (tmp_path / "text.conllu").write_text(
        "".join(f"1\t{w}\tmuž\tNOUN\t_\tCase=Nom|Number={n}\t_\t_\t_\t_\n\n" for w, n in words)
    )
    sources = [table(tmp_path, "muž mužata N;NOM;PL"), tmp_path / "text.conllu"]
    options = inflect(load_dictionary(sources, "cs"), "muž", parse_tag("N;NOM;PL"))
    assert [form for form, _ in options] == ["muži", "mužové", "mužata", "muž"]
    assert sum(math.exp(score) for _, score in options) == pytest.approx(1)


def test_a_morphodita_generator_gives_its_standard_forms(tmp_path):
    forms = {
        "NNMS2-----A----": "psa",
        "NNMP1-----A---1": "psové",
        "NNMP1-----A----": "psi",
        "NNMP7-----A---6": "psama",
    }
    write_morphodita(path := tmp_path / "czech.dict", "pes", forms)
    assert [word.form for word in read_forms(path, ["kočka", "pes"])] == ["psa", "psi", "psové"]
    assert best(load_dictionary([path], "cs", ["pes"]), "pes", "N;NOM;PL") == "psi"
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(InputError, match="czech.dict: damaged"):
        load_dictionary([path], "cs", ["pes"])


def test_prague_tags_agree_with_the_treebanks_own_conversion(shared_data):
    path = shared_data / "ud" / "cs_cac-ud-dev.conllu"
    rows = [line.split("\t") for line in path.read_text().split("\n")]
    xpos = [row[4] for row in rows if row[0].isdigit()]
    words = [word for sentence in read_conllu(path) for word in sentence.words]
    agree = [
        compatible(make_tag(*from_prague(prague)), make_tag(word.upos, word.feats))
        for prague, word in zip(xpos, words, strict=True)
        if word.upos in ("NOUN", "ADJ", "VERB", "ADV")
    ]
    assert sum(agree) > 0.96 * len(agree)


@pytest.mark.parametrize(
    "lang, name, least", [("cs", "czech", 0.9), ("lv", "latvian", 0.92), ("fi", "finnish", 0.87)]
)
def test_analogy_on_real_tables(shared_data, lang, name, least):
    folder = shared_data / "sigmorphon2017-inflection"
    dictionary = load_dictionary([folder / f"{name}-train-high"], lang)
    rows = [line.split("\t") for line in (folder / f"{name}-dev").read_text().splitlines()]
    assert sum(best(dictionary, lemma, tag) == form for lemma, form, tag in rows) >= least * 1000


def test_the_command_answers_each_line_and_names_a_malformed_one(morphmt, tmp_path):
    command = "inflect", "--lang=cs", "--forms", table(tmp_path, "žena ženy N;GEN;SG")
    stdin = "cena\tN;GEN;SG\r\n\na|b+a\t?\tNOUN|Case=Gen|Number=Sing"
    assert morphmt(*command, stdin=stdin).stdout == "ceny\n\na|b+y\n"
    assert morphmt(*command, "--nbest=2", stdin="žena\tN;GEN;SG").stdout == "ženy\t0.0000\n"
    for line in ("cena N;GEN;SG", "cena\tNOUN|Gen", "cena\tGEN;SG"):
        refusal = morphmt(*command, stdin=f"cena\tN;GEN;SG\n{line}", fails=True)
        assert "standard input, line 2" in refusal.stderr


@pytest.mark.parametrize("row", ["žena N;GEN;SG", "žena ženy GEN;SG"])
def test_a_malformed_table_row_is_named(tmp_path, row):
    with pytest.raises(InputError, match="table.tsv, line 3"):
        load_dictionary([table(tmp_path, "", "cena ceny N;GEN;SG", row)], "cs")
