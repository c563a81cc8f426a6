"""Documents and glossaries through trained systems, neural and phrase-based."""

import random
import re

import pytest

from document_helpers import english_reader
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.nk_best import NkBestTranslator
from fairseq_plugins.generators.number_probe import NumberProbe
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.models.checkpoint import save_model
from fairseq_plugins.morphology.analysed_lines import analysed_lines
from fairseq_plugins.reranking.nbest import parse_nbest
from fairseq_plugins.smt.settings import SearchOptions
from fairseq_plugins.smt.system import PhraseBasedSystem
from fairseq_plugins.tasks.prepared import find_codec
from fairseq_plugins.tasks.preparing import TextOptions, prepare
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines
from neural_helpers import random_model

SPANS = [
    *("https://example.org/red-car", "anna@example.org", "{count}", "{0}", "%s", "%(man)s"),
    *("@anna", "Москва", "5 €", "a | b", "`x = 1`", "👍", "4827", "19.99"),
]
WITHOUT_WORDS = ["2024", "---", "00:00:01,000 --> 00:00:03,500", "👍", "  {0}", ""]


def load(quickstart, kind, nbest=1, **options):
    if kind == "neural":
        return Translator(quickstart / "model", SearchConfig(nbest=nbest), **options)
    return PhraseBasedSystem(quickstart / "phrase-based", SearchOptions(nbest=nbest), **options)


@pytest.fixture(scope="module", params=["neural", "phrase-based"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def translate(quickstart, kind):
    system = load(quickstart, kind)
    return lambda *lines: list(system.translate(lines))


@pytest.fixture(scope="module")
def sentences(quickstart):
    return list(read_lines(quickstart / "data" / "valid.en"))[:60]


def test_plain_sentences_are_translated_as_they_are_raw(quickstart, kind, translate, sentences):
    assert translate(*sentences) == list(load(quickstart, kind, raw=True).translate(sentences))


def test_every_sentence_is_translated_and_the_spacing_kept(translate, sentences):
    layout = "\t- {}  {} {} "
    assert translate(layout.format(*sentences)) == [layout.format(*translate(*sentences[:3]))]


def test_capitals_and_title_case_are_read_as_ordinary_text(translate):
    line = "The big dog works in the city."
    plain, capitals, title = translate(line, line.upper(), line.title())
    assert plain == title == "Velký pes pracuje ve městě."
    assert capitals == plain.upper()


def test_a_line_without_words_comes_back_as_it_is(translate):
    assert translate(*WITHOUT_WORDS) == WITHOUT_WORDS


def test_tags_go_around_the_translation_of_their_words(translate):
    assert translate("The dog sees <b>the <i>old</i> car</b>.") == [
        "Pes vidí <b><i>staré</i> auto</b>."
    ]


def test_any_mix_of_words_and_spans_keeps_its_spans(translate, sentences):
    draw, lines, planted = random.Random(0), [], []
    for _ in range(150):
        words = " ".join(draw.sample(sentences, draw.randint(1, 2))).split()
        planted.append(draw.sample(SPANS, draw.randint(1, 4)))
        for span in planted[-1]:
            words.insert(draw.randrange(len(words) + 1), span)
        lines.append(" ".join(words))
    for line, text, spans in zip(lines, translate(*lines), planted, strict=True):
        assert [text.count(span) for span in spans] == [1] * len(spans), (line, text)
        assert "John" not in text


@pytest.mark.parametrize("copies", [True, False])
def test_a_long_number_is_hidden_at_once_only_from_a_model_that_cannot_copy(copies):
    reader = english_reader()
    probe = NumberProbe(
        lambda lines: [own if copies else "48" for own in lines], reader.conventions
    )
    short, long = reader.read("He sees 12 dogs. He sees 4827 dogs.").segments
    assert (probe.will_lose(short), probe.will_lose(long)) == (False, not copies)


def test_every_entry_of_a_list_is_a_whole_line(quickstart, kind):
    line = "  * The dog sees <b>@anna</b>. 4827 CATS SLEEP!"
    [entries] = load(quickstart, kind, nbest=6).search([line])
    assert len({entry.text for entry in entries}) == len(entries) >= 3
    for entry in entries:
        assert re.fullmatch(r"  \* .*<b>@anna</b>.*\. [^a-z]*4827[^a-z]*!", entry.text)


def test_a_term_takes_the_form_that_its_sentence_needs(quickstart, kind):
    """The systems have seen `kočka` and `kniha`, but never for these English words."""
    lines = ["The dog sleeps.", "A man sees the dog.", "They work with DOGS.", "He has a car."]
    system = load(quickstart, kind, glossary={"dog": "kočka"})
    assert list(system.translate(lines)) == [
        *("Kočka spí.", "Muž vidí kočku.", "Pracují s KOČKAMI.", "Má auto.")
    ]
    system.use_glossary([("dog", "kočka", "fixed"), ("man", "nová kniha")])
    lines = ["A girl sees the dog.", "They work with a man."]
    assert list(system.translate(lines)) == ["Dívka vidí kočka.", "Pracují s novou knihou."]


def test_a_term_of_another_part_of_speech_is_reported(quickstart, kind, caplog):
    system = load(quickstart, kind, glossary={"work": "kniha"})
    texts = list(system.translate(["He has the work.", "They work in the city."]))
    assert "knih" in texts[0] and "knih" not in texts[1]
    assert [own for own in caplog.messages if "place" in own] == [
        "line 2: could not place the translation of 'work'"
    ]


def test_terms_that_share_a_word_are_both_placed(quickstart, kind):
    system = load(quickstart, kind, glossary={"dog": "kočka", "man": "kniha"})
    [text] = system.translate(["They see a dog/man."])
    assert "kočk" in text and "knih" in text


def test_a_phrase_based_system_writes_forms_that_it_does_not_know(quickstart):
    system = load(quickstart, "phrase-based", glossary={"old car": "hasičský vůz"})
    assert list(system.translate(["The dog sees <b>the old cars</b>."])) == [
        "Pes vidí <b>hasičské vozy</b>."
    ]


def test_the_commands_take_a_glossary_and_raw(morphmt, quickstart, kind, tmp_path):
    model = quickstart / {"neural": "model"}.get(kind, kind)
    write_lines(tmp_path / "terms.tsv", ["dog\tkočka"])
    glossary, line = ("--glossary", tmp_path / "terms.tsv"), "- A man sees the dog. It is 2024.\n"
    printed = morphmt("translate", model, *glossary, "--nbest", 2, stdin=line).stdout
    [[best, _]] = parse_nbest(printed.splitlines())
    assert re.fullmatch(r"- Muž vidí kočku\. .*2024.*\.", best.text)
    assert not best.alignment
    read, raw = (
        morphmt("translate", model, *own, stdin="A DOG SLEEPS.") for own in ([], ["--raw"])
    )
    assert read.stdout == "PES SPÍ.\n" != raw.stdout
    assert "--raw" in morphmt("translate", model, *glossary, "--raw", fails=True).stderr


def test_a_line_is_scored_as_the_sum_of_its_sentences(quickstart):
    pairs = [("The dog sleeps.", "Pes spí."), ("He has a car.", "Má auto.")]
    document = ("- THE DOG SLEEPS. He has <b>a car</b>. 👍", "- PES SPÍ. Má <b>auto</b>. 👍")
    whole, *parts = Translator(quickstart / "model").score([document, *pairs])
    assert whole.log_probability == pytest.approx(sum(p.log_probability for p in parts), abs=1e-4)
    assert (whole.length, whole.text) == (sum(part.length for part in parts), document[1])
    [raw] = Translator(quickstart / "model", raw=True).score([document])
    assert raw.log_probability < whole.log_probability - 10


def test_what_a_translation_adds_counts_against_it(quickstart):
    texts = ["Pes spí.", "Pes spí Москва.", "Pes spí. https://a.org", "PES SPÍ."]
    good, *others = Translator(quickstart / "model").score(("The dog sleeps.", t) for t in texts)
    assert all(own.log_probability < good.log_probability - 3 for own in others)


def test_a_translation_with_fewer_sentences_is_scored_against_the_joined_source(quickstart):
    pair = ("The dog sleeps. He has a car.", "Pes spí, ale má auto.")
    [read], [raw] = (Translator(quickstart / "model", raw=r).score([pair]) for r in (False, True))
    assert read.log_probability == pytest.approx(raw.log_probability, abs=1e-4)


def test_a_rescorer_keeps_the_document_and_its_terms(quickstart):
    translator = NkBestTranslator(
        quickstart / "model", [quickstart / "lstm"], glossary={"dog": "kočka"}
    )
    assert list(translator.translate(["1. A man sees the dog. He has <b>a car</b>!"])) == [
        "1. Muž vidí kočku. Má <b>auto</b>!"
    ]


def test_a_given_analysis_is_shared_out_among_the_sentences(tmp_path):
    for name, lines in {
        "train.en": ["Dogs bark.", "Cats sleep."] * 3,
        "train.en.factors": ["N V", "M W"] * 3,
        "train.cs": ["Psi štěkají.", "Kočky spí."] * 3,
        "line.factors": ["X N V M X W"],
        "parts.factors": ["N V", "M W"],
    }.items():
        write_lines(tmp_path / name, lines)
    options = TextOptions(segmentation="words", source_factors=("1",))
    prepare(tmp_path, "en", "cs", tmp_path / "bin", options)
    codec = find_codec(tmp_path / "bin")
    save_model(tmp_path / "model.pt", random_model(codec), codec)
    translator = Translator(tmp_path / "model.pt")
    line = analysed_lines(["- DOGS BARK. Cats 👍 sleep."], tmp_path / "line.factors")
    parts = analysed_lines(["Dogs bark.", "Cats sleep."], tmp_path / "parts.factors")
    [[whole]], alone = translator.search(line), [best[0] for best in translator.search(parts)]
    assert whole.log_probability == pytest.approx(sum(p.log_probability for p in alone), abs=1e-4)


@pytest.fixture(scope="module")
def captions_model(shared_data):
    return Translator(shared_data.with_name("models") / "cgru-small-0.3.0.pt")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("A girl is singing! A boy is dancing.", "Dívka zpívá! Chlapec tancuje."),
        ("A WOMAN IS READING A BOOK IN THE PARK.", "ŽENA SI ČTE KNIHU V PARKU."),
        ("Young Boy Jumps Into The Water", "Mladý chlapec skáče do vody"),
        (
            "A runner with the number 4827 is running down the street.",
            "Běžec s číslem 4827 běží po ulici.",
        ),
        ("{count} dogs are playing in the snow.", "{count} psů si hraje ve sněhu."),
        ("A man is standing in front of Москва.", "Muž stojí před Москва."),
        ("## Two **big** dogs", "## Dva **velcí** psi"),
        ("  - A boy is jumping.", "  - Chlapec skáče."),
        ("dog", "pes"),
    ],
)
def test_a_model_of_captions_translates_documents(captions_model, line, expected):
    assert list(captions_model.translate([line])) == [expected]
