import gzip
import random
import tracemalloc
from unicodedata import normalize

import numpy as np
import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from benchmarks.filtering import noise_shares
from fairseq_plugins.corpus.cleaning import CleaningConfig, clean
from fairseq_plugins.corpus.duplicates import Seen
from fairseq_plugins.corpus.encodings import is_broken, repair_encoding
from fairseq_plugins.corpus.language_id import Identifier
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines, read_parallel

SENTENCES = {
    "en": "The children are playing in the garden behind the house.",
    "cs": "Děti si hrají na zahradě a říkají: „Ještě chvíli.“",
    "lv": "Bērni spēlējas dārzā aiz mājas un negrib nākt iekšā.",
    "fi": "Lapset leikkivät pihalla eivätkä halua tulla sisään.",
}
PAIR = SENTENCES["en"], SENTENCES["cs"]


@pytest.fixture
def cleaned(corpus, out, tmp_path):
    """The rows that stay, and the reason for each line number that goes."""

    def run(rows, **options):
        files = corpus(rows)
        report = clean(files, out[: len(files)], CleaningConfig(**options), tmp_path / "dropped")
        kept = [row if row[1:] else row[0] for row in read_parallel(*out[: len(files)])]
        fields = [line.split("\t") for line in read_lines(tmp_path / "dropped")]
        assert (report.kept, report.dropped.total()) == (len(kept), len(rows) - len(kept))
        assert all(len(entry) == 2 + len(files) for entry in fields)
        return kept, {int(number): reason for number, reason, *_ in fields}

    return run


def test_each_faulty_pair_goes_with_its_reason(cleaned):
    rows = [
        PAIR,
        (" ", "Prázdná."),
        ("word " * 21, "slovo " * 20),
        (SENTENCES["en"], "Děti si\thrají."),
        (PAIR[0].replace(" ", "  "), normalize("NFD", PAIR[1]) + " "),
        (PAIR[0], PAIR[0]),
        (PAIR[0], SENTENCES["fi"]),
        (SENTENCES["lv"], PAIR[1]),
        (PAIR[0], PAIR[1].replace("ě", "\ufffd")),
        ("That is right.", "Ano."),
    ]
    kept, reasons = cleaned(rows, langs=("en", "cs-CZ"), max_length=20)
    assert kept == [PAIR, rows[-1]]
    assert list(reasons.items()) == [
        (2, "empty"),
        (3, "over 20 words"),
        (4, "length ratio over 3"),
        (5, "duplicate"),
        (6, "same on both sides"),
        (7, "language is not cs-CZ"),
        (8, "language is not en"),
        (9, "broken encoding"),
    ]
    lenient = {"keep_duplicates": True, "keep_copies": True, "repair": False}
    assert cleaned(rows, min_length=0, max_ratio=9, **lenient)[1] == {}


def test_the_five_steps_for_crawled_text(cleaned):
    start = " ".join("abcdefghijklmnopq")
    lines = [
        "HyvÃ¤Ã¤ pÃ¤ivÃ¤Ã¤ kaikille!",
        "Tom &amp;amp; Jerry&#10;sanoi &quot;hei&quot; AT&T:lle",
        "ab cd ef 1234567",
        "ab cd ef 123456",
        "Kaksi sanaa B52 !",
        "(Kolme) EU:n linja-autoa.",
        f"{start} r s",
        f"{start} r t",
        f"{start} x s",
    ]
    kept, reasons = cleaned(lines, crawled=True)
    assert kept[:2] == ["Hyvää päivää kaikille!", 'Tom & Jerry sanoi "hei" AT&T:lle']
    assert reasons == {
        3: "under 50% letters",
        5: "under 3 alphabetic words",
        8: "first 18 words seen before",
    }
    assert cleaned(lines)[1] == {}


def test_test_sentences_go_however_they_are_cased_or_tokenised(cleaned, corpus):
    exclude = corpus(["don &apos;t go , tom !", "", normalize("NFD", "Běž.")], "test")
    rows = [("Don't go, Tom!", "Nechoď."), ("Run!", "Běž!"), ("Don't go.", "Nechoď."), ("?", "!")]
    assert cleaned(rows, exclude=exclude)[0] == rows[2:]


@pytest.mark.parametrize("lang", ["cs", "lv", "fi"])
def test_misread_text_is_restored_or_noticed(lang):
    line = SENTENCES[lang]
    for codec in ("latin-1", "iso8859-2", *(f"sloppy-windows-125{n}" for n in (0, 2, 7))):
        assert repair_encoding(line.encode().decode(codec)) == line
    legacy = line.encode({"cs": "cp1250", "lv": "cp1257", "fi": "cp1252"}[lang])
    lossy = legacy.decode(errors="replace"), line.encode("ascii", "replace").decode()
    for damaged in {*lossy, legacy.decode("sloppy-windows-1252")} - {line}:
        assert is_broken(repair_encoding(damaged), lang)


def test_a_question_mark_ending_a_word_is_a_lost_letter_only_where_accents_are_due():
    assert is_broken("Mist? tulet?", "fi") and not is_broken("Why? she asked.", "en")


@pytest.mark.parametrize(
    "line",
    [
        "MŮŽE",
        "Proč? řekla si.",
        "„PŘÍLIŠ“…",
        "”MITÄ…”",
        "Přijel Søren z São Paula.",
        "Viz index.php?id=1 a co?! Proč?... Nevím.",
        "„Proč?“ zeptal se. Stojí 5 € při 20 °C.",
    ],
)
def test_sound_text_is_left_alone(line):
    assert repair_encoding(line) == line and not is_broken(line, "cs")


def test_the_compiled_identifier_gives_the_library_s_scores():
    ours, library = Identifier(), LanguageIdentifier.from_model_file(MODEL_FILE)
    lines = [*SENTENCES.values(), "THE END OF THE END", "Привет, как дела?", "ha " * 300]
    for line, scores in zip(lines, ours.scores(lines), strict=True):
        for lang, expected in library.rank(line):
            assert scores[ours.languages == lang].max() == pytest.approx(expected, rel=1e-4)
    assert (ours.doubts(["", "12"], "cs") < np.inf).all()


def test_seen_fingerprints_behave_as_a_set():
    generator, seen, known = random.Random(0), Seen(), set()
    values = [0, 2**64 - 1, *(generator.getrandbits(64) for _ in range(2000))]
    for _ in range(200):
        batch = generator.choices(values, k=generator.randrange(40))
        assert seen.add(batch) == [not (value in known or known.add(value)) for value in batch]


def test_workers_keep_the_order_and_memory_stays_flat(corpus, out):
    peaks = []
    for size in (12_000, 32_000):
        lines = [f"line {number % (size - 100)} of a long text" for number in range(size)]
        files = corpus(lines)
        tracemalloc.start()
        clean(files, out[:1])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert list(read_lines(out[0])) == lines[:-100]
    assert peaks[1] - peaks[0] < 20_000 * 50


def test_a_late_fault_leaves_both_outputs_as_they_were(corpus, out, tmp_path):
    files = corpus([(f"a {n}", f"b {n}") for n in range(5000)])
    files[1].write_text(files[1].read_text() + "one more\n")
    out[0].write_text("good\n")
    with pytest.raises(InputError, match="has 5000, .* has 5001"):
        clean(files, out, dropped=tmp_path / "dropped")
    assert out[0].read_text() == "good\n" and set(tmp_path.iterdir()) == {*files, out[0]}


def test_wrong_files_and_options_are_refused(corpus, out):
    files = corpus([PAIR])
    for outputs, options, message in (
        (out[:1], {}, "one file for each side"),
        ([out[0], files[0]], {}, "is an input"),
        (out, {"exclude": out[:1]}, "is an input"),
        ([out[0], out[0]], {}, "two outputs"),
        (out, {"langs": ["en"]}, "one language for each file"),
        (out, {"langs": ["en", "czech"]}, "unknown language 'czech'; choose from .* cs,"),
        (out, {"max_ratio": 0.5}, "at least 1"),
        (out, {"min_length": 300}, "no line has"),
    ):
        with pytest.raises(InputError, match=message):
            clean(files, outputs, CleaningConfig(**options))


def test_the_command_filters_a_pipe_and_reports(morphmt, tmp_path):
    text = "\ufeffPes spí.\r\n\r\nPes spí. \r\nKoÄ\x8dka"
    result = morphmt("clean", "--dropped", tmp_path / "dropped.gz", stdin=text)
    assert result.stdout == "Pes spí.\nKočka\n"
    assert "kept 2, dropped 2" in result.stderr and "1 repaired: wrong encoding" in result.stderr
    written = gzip.decompress((tmp_path / "dropped.gz").read_bytes()).decode()
    assert written == "2\tempty\t\n3\tduplicate\tPes spí.\n"


@pytest.mark.parametrize("lang", ["cs", "fi", "lv"])
def test_planted_noise_goes_and_real_pairs_stay(shared_data, tmp_path, lang):
    shares = noise_shares(shared_data, "ntrex/ntrex", lang, 3, tmp_path)
    assert shares["clean"] >= 0.97
    for kind in ("wrong language", "shifted", "duplicate", "broken encoding"):
        assert shares[kind] <= 0.05
