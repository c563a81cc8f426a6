"""Search that must meet constraints, with models whose weights are random."""

import logging
import math
import random
from itertools import product

import pytest
import torch

from fairseq_plugins.generators.aligning import Aligner
from fairseq_plugins.generators.batches import score_all, search_all
from fairseq_plugins.generators.beam_search import Demands, SearchConfig
from fairseq_plugins.generators.constraints import MAX_CONSTRAINTS, Speller
from fairseq_plugins.generators.shortlist import Shortlist, ShortlistOptions
from fairseq_plugins.generators.steppers import Ensemble
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.generators.unknown_words import UnknownWords
from fairseq_plugins.models.checkpoint import read_checkpoint, save_model, write_checkpoint
from fairseq_plugins.models.codec import Codec, Side
from fairseq_plugins.models.direction import set_direction
from fairseq_plugins.models.vocabulary import EOS, UNK, make_dictionary
from fairseq_plugins.morphology.dictionary import Analysis, Entry, FormDictionary
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.glossary.files import GlossaryEntry
from fairseq_plugins.morphology.glossary.inflecting import TermInflector
from fairseq_plugins.morphology.glossary.usage import Usage
from fairseq_plugins.text.cutters import ListCutter
from fairseq_plugins.text.documents.segments import Constraint, Phrase, Segment
from fairseq_plugins.text.morphs import MorphSegmenter
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.segmenters import SentencePieceSegmenter
from fairseq_plugins.text.subword_nmt import SubwordNmtSegmenter
from neural_helpers import (
    LSTM,
    assert_same_paths,
    random_model,
    save_stock_model,
    stock_model,
    word_codec,
)

SOURCE = word_codec().source
# Each way to mark words, as it writes the first of several pieces, a middle one, the last, and
# one that is a whole word.
MARKINGS = {
    "sentencepiece": (SentencePieceSegmenter.learn([["kolo"]], 5), "▁{} {} {} ▁{}"),
    "subword-nmt": (SubwordNmtSegmenter([], "0.2"), "{}@@ {}@@ {} {}"),
    "morphs": (MorphSegmenter(ListCutter([])), "{}→ ←{}→ ←{} {}"),
}
# Each line's constraints: a source word, the phrases that will do, and whether it follows.
# `/` parts a word's forms, and each letter is a piece.
JOBS = {
    "a b c": [(1, ["ko/kom/km"], False)],
    "d e": [],
    "h g f e d c": [(4, ["lo"], False), (2, ["m"], True), (0, ["ol/olk"], True)],
    "b": [(0, ["kl/klo om", "mm"], False)],
    "": [],
    "c a f g": [(0, ["k"], False), (3, ["mo/m"], False)],
    "g g a b h": [],
}
SEARCH = SearchConfig(beam=3, nbest=3, max_length_ratio=1, max_length_extra=4, attention=True)
DIRECTIONS = pytest.mark.parametrize("backwards", [False, True], ids=["forwards", "backwards"])


class Setup:
    """Models that write the letters `klmo` as pieces, and the search for `JOBS`."""

    def __init__(self, names="cgru", marking="sentencepiece", backwards=False, seed=0):
        segmenter, forms = MARKINGS[marking]
        self.forms = forms.split()
        pieces = dict.fromkeys(form.format(letter) for letter in "klmo" for form in self.forms)
        target = Side(Pipeline("cs", "none", None, segmenter), make_dictionary(list(pieces)))
        self.codec, self.shortlist = Codec(SOURCE, target), None
        self.aligner = Aligner(self.codec, backwards)
        self.models = [self._model(name, seed) for name in names.split("+")]
        for model in self.models:
            set_direction(model, backwards)

    def _model(self, name, seed):
        if name == "blind":
            return stock_model(self.codec, "lstm", seed, decoder_attention="0")
        if name in ("transformer", "lstm"):
            return stock_model(self.codec, name, seed)
        return random_model(self.codec, seed, **(LSTM if name == "gated_lstm" else {}))

    def pieces(self, word):
        first, middle, last, whole = self.forms
        forms = [first, *[middle] * (len(word) - 2), last] if word[1:] else [whole]
        return tuple(map(str.format, forms, word, strict=True))

    def phrase(self, text):
        words = (enumerate(word.split("/")) for word in text.split())
        return Phrase(*({self.pieces(form): -0.5 * rank for rank, form in own} for own in words))

    def sources(self, jobs=JOBS):
        return [[self.codec.read(line)] * len(self.models) for line in jobs]

    def ensemble(self):
        return Ensemble(self.models, shortlist=self.shortlist)

    def search(self, config=SEARCH, batch_size=None, jobs=JOBS):
        constraints = []
        for line, wanted in jobs.items():
            own = [
                Constraint(range(word, word + 1), tuple(map(self.phrase, phrases)), follows)
                for word, phrases, follows in wanted
            ]
            segment = Segment(line, constraints=own)
            constraints.append(self.aligner.constraints(segment, line.split()))
        demands = Demands(constraints, [False] * len(jobs), self.aligner.speller.bonds)
        return search_all(self.ensemble(), self.sources(jobs), config, batch_size, demands)

    def words(self, path):
        """An unknown word stands apart, as it does once it is replaced."""
        target = self.codec.target
        unknown = target.pipeline.as_piece("?")
        pieces = (unknown if own == UNK else target.dictionary[own] for own in path.tokens[:-1])
        return target.pipeline.tokens_of(list(pieces))

    def assert_met(self, lists, jobs=JOBS):
        for wanted, paths in zip(jobs.values(), lists, strict=True):
            assert paths
            for path in paths:
                assert path.met == 2 ** len(wanted) - 1
                words, end = self.words(path), 0
                for _, phrases, follows in wanted:
                    ends = ends_of(phrases, words, end if follows else 0)
                    assert ends, (phrases, words)
                    end = min(ends)


def ends_of(phrases, words, start):
    """Where any form of the phrases ends among the words."""
    texts = (product(*(word.split("/") for word in phrase.split())) for phrase in phrases)
    return [
        place + len(text)
        for own in texts
        for text in own
        for place in range(start, len(words))
        if tuple(words[place : place + len(text)]) == text
    ]


def accepted(automaton, node=0, pieces=(), weight=0.0):
    if automaton.final_weights[node] > -math.inf:
        yield pieces, round(weight + automaton.final_weights[node], 6)
    for edge in range(*automaton.first_edges[node : node + 2]):
        onward = (*pieces, automaton.pieces[edge]), weight + automaton.weights[edge]
        yield from accepted(automaton, automaton.targets[edge], *onward)


@DIRECTIONS
@pytest.mark.parametrize("seed", range(15))
def test_an_automaton_accepts_each_spelling_with_its_prior_and_nothing_else(seed, backwards):
    draw = random.Random(seed)

    def word():
        forms = [
            tuple(draw.choices("abc", k=draw.randint(1, 3))) for _ in range(draw.randint(1, 6))
        ]
        return {form: -draw.randint(0, 40) / 8 for form in forms}

    phrases = tuple(Phrase(*(word() for _ in range(draw.randint(1, 3)))) for _ in range(2))
    expected = [
        (
            sum(forms, ())[:: -1 if backwards else 1],
            sum(map(dict.get, phrase.words, forms, strict=True)),
        )
        for phrase in phrases
        for forms in product(*phrase.words)
    ]
    automaton = Speller(SOURCE, backwards).automaton(phrases)
    assert sorted(accepted(automaton)) == sorted(expected)
    assert automaton.tokens.tolist() == SOURCE.tokens(automaton.pieces)[:-1]
    assert automaton.longest == max(len(pieces) for pieces, _ in expected)


@DIRECTIONS
def test_a_form_outside_the_vocabulary_counts_only_if_it_is_the_first_and_all_are(backwards):
    def spellings(*forms):
        phrase = Phrase({(form,): 0.0 for form in forms})
        return [own for (own,), _ in accepted(Speller(SOURCE, backwards).automaton((phrase,)))]

    assert spellings("y", "a", "b") == ["a", "b"]
    assert spellings("y", "x", "z") == ["y"]


@DIRECTIONS
@pytest.mark.parametrize("marking", list(MARKINGS))
@pytest.mark.parametrize("beam", [1, 2, 12])
def test_every_result_has_its_constraints_as_whole_words_and_in_order(beam, marking, backwards):
    config = SearchConfig(beam=beam, nbest=beam, max_length_ratio=1, max_length_extra=4)
    for seed in range(4):
        setup = Setup("cgru", marking, backwards, seed)
        setup.assert_met(setup.search(config))


@pytest.fixture(
    params=["cgru", "backwards", "shortlist", "transformer", "blind", "cgru+gated_lstm+blind"]
)
def setup(request, tmp_path):
    if request.param not in ("backwards", "shortlist"):
        return Setup(request.param)
    setup = Setup(backwards=request.param == "backwards")
    if request.param == "shortlist":
        (tmp_path / "lex").write_text("▁o a 1\nl b 1\n▁m g 1\n")
        setup.shortlist = Shortlist(ShortlistOptions(tmp_path / "lex", frequent=6), setup.codec)
    return setup


def test_every_kind_of_search_meets_them_whatever_the_batch(setup):
    alone = setup.search(batch_size=1)
    setup.assert_met(alone)
    for size in (3, None):
        assert_same_paths(setup.search(batch_size=size), alone)


def test_sentences_without_constraints_get_their_usual_result(setup):
    usual = search_all(setup.ensemble(), setup.sources(), SEARCH)
    for wanted, paths, expected in zip(JOBS.values(), setup.search(), usual, strict=True):
        if not wanted:
            assert_same_paths([paths], [expected])


def test_log_probabilities_are_the_models_own(setup):
    lists = setup.search()
    targets = [[path.tokens for path in paths] for paths in lists]
    scored = score_all(Ensemble(setup.models), setup.sources(), targets, attention=True)
    for path, again in zip(sum(lists, []), sum(scored, []), strict=True):
        if setup.shortlist:  # Its softmax is over fewer tokens.
            assert all(map(float.__gt__, path.log_probs, again.log_probs, strict=True))
        else:
            assert path.log_probs == pytest.approx(again.log_probs, abs=1e-4)
        torch.testing.assert_close(path.attention, again.attention, atol=1e-4, rtol=0)


@pytest.mark.parametrize("device", ["played", "cuda"])
def test_a_gpu_finds_what_a_cpu_does(setup, device, monkeypatch):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    expected = setup.search()
    if device == "cuda":
        setup.models = [model.cuda() for model in setup.models]
        monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    else:
        monkeypatch.setattr(torch.Tensor, "is_cpu", property(lambda _: False), raising=False)
    assert_same_paths(setup.search(), expected, tolerance=1e-3)


def test_a_list_tells_unknown_pieces_apart_by_their_text():
    config = SearchConfig(nbest=10, max_length_ratio=0, max_length_extra=0)
    for words, expected in (("xy", ["▁x ▁y", "▁y ▁x"]), ("xx", ["▁x ▁x"])):
        [paths] = Setup().search(config, jobs={"a b": [(0, [own], False) for own in words]})
        assert sorted(f"{path.required[0]} {path.required[1]}" for path in paths) == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_list_is_ranked_and_has_no_translation_twice(seed):
    """Either `k` of a translation may count as either constraint."""
    setup, jobs = Setup(seed=seed), {"a b c": [(0, ["k"], False), (2, ["k", "k/m"], False)]}
    config = SearchConfig(nbest=20, max_length_ratio=0, max_length_extra=3)
    [paths] = setup.search(config, jobs=jobs)
    assert len({tuple(path.tokens) for path in paths}) == 20
    scores = [config.normalise(sum(p.log_probs) + p.guidance, len(p.tokens)) for p in paths]
    assert scores == pytest.approx(sorted(scores, reverse=True))
    assert all(sum(word in "km" for word in setup.words(path)) >= 2 for path in paths)


@pytest.mark.parametrize("length_penalty", [0, 1, 10])
def test_a_list_is_not_filled_up_with_translations_that_lack_one(length_penalty):
    setup = Setup()
    limits = {"max_length_ratio": 0, "max_length_extra": 0}
    setup.assert_met(setup.search(SearchConfig(nbest=100, length_penalty=length_penalty, **limits)))


@pytest.mark.parametrize("beam", [1, 5])
def test_a_constraint_that_never_gets_attention_is_met_before_the_limit(beam):
    setup, jobs = Setup(), {"a b c": [(9, ["kol"], False), (9, ["mo"], True)]}
    setup.models[0].decoder.output_bias.data[setup.codec.target.tokens(["▁l"])[0]] = 10
    setup.assert_met(setup.search(SearchConfig(beam=beam), jobs=jobs), jobs)


@pytest.mark.parametrize("likelier", ["ko", "mo"])
def test_the_model_chooses_the_form(likelier):
    setup = Setup()
    token = setup.codec.target.tokens(setup.pieces(likelier))[0]
    setup.models[0].decoder.output_bias.data[token] = 6
    [[best]] = setup.search(SearchConfig(), jobs={"a b": [(0, ["ko/mo"], False)]})
    assert set(setup.words(best)) & {"ko", "mo"} == {likelier}


def test_a_model_that_wants_to_stop_at_once_writes_only_the_constraints():
    setup = Setup()
    setup.models[0].decoder.output_bias.data[EOS] = 30
    jobs = {"a b c": [(2, ["lo"], False), (0, ["km"], True)]}
    [[best]] = setup.search(SearchConfig(length_penalty=0), jobs=jobs)
    assert setup.words(best) == ["lo", "km"]


def tokenising(source, target):
    """A codec for raw text, which a glossary needs."""
    sides = {"en": source.split(), "cs": target.split()}
    return Codec(*(Side(Pipeline(lang), make_dictionary(own)) for lang, own in sides.items()))


WORDS = tokenising("the dog cat sees a red bike .", "pes kočka vidí kolo to .")
BRIEF = SearchConfig(nbest=3, max_length_ratio=1, max_length_extra=2)


def saved(folder, codec=WORDS, backwards=False, **options):
    model = random_model(codec, **options)
    set_direction(model, backwards)
    save_model(folder / "model.pt", model, codec)
    return folder / "model.pt"


# After each word: the attention on `a dog runs . </s>`, and log-probabilities other than -16.
USUAL = {
    "</s>": ([0, 1, 0, 0, 0], {"pes": 0, "hafan": -9}),
    "pes": ([0, 0, 1, 0, 0], {"běží": 0}),
    "hafan": ([0, 0, 1, 0, 0], {"běží": 0}),
    "běží": ([0, 0, 0, 1, 0], {".": 0}),
    ".": ([0, 0, 0, 0, 1], {"</s>": 0}),
}
LURES = {
    "attention on the article": {
        "</s>": ([0.65, 0.35, 0, 0, 0], {"pes": 0, "hafan": -9}),
        "pes": ([0, 0.5, 0.5, 0, 0], {"běží": 0, "hafan": -2}),
    },
    "cheap after the stop": {
        "</s>": ([0, 0.2, 0.8, 0, 0], {"běží": 0, "hafan": -9}),
        ".": ([0, 0.2, 0, 0, 0.8], {"</s>": 0, "hafan": -1}),
        "hafan": ([0, 0, 0.5, 0, 0.5], {"běží": 0, "</s>": -1}),
    },
    "its own word next": {"hafan": ([0, 0, 1, 0, 0], {"pes": 0, "běží": -2})},
    "its own word later": {
        "hafan": ([0, 0, 1, 0, 0], {"německý": 0, "běží": -2}),
        "německý": ([0, 0.9, 0.1, 0, 0], {"pes": 0}),
    },
    "a stop in place of the verb": {"hafan": ([0, 0, 0.6, 0.4, 0], {".": 0, "běží": -2})},
}


def scripted(folder, script, glossary):
    """A translator whose model goes by the last word alone."""
    codec = tokenising("a A dog runs .", "pes psa hafan běží německý ovčák .")
    translator = Translator(saved(folder, codec), SearchConfig(length_penalty=0), glossary=glossary)
    dictionary = codec.target.dictionary

    def step(previous, state):
        rows = [script.get(dictionary[own], script["."]) for own in previous]
        log_probs = [[own.get(word, -16.0) for word in dictionary.symbols] for _, own in rows]
        return torch.tensor(log_probs), torch.tensor([own for own, _ in rows]).float(), state

    translator.ensemble.step, translator.ensemble.select = step, lambda state, _: state
    return translator


@pytest.mark.parametrize("lure", LURES.values(), ids=list(LURES))
def test_a_term_takes_the_place_of_the_model_s_own_word(tmp_path, lure):
    translator = scripted(tmp_path, USUAL | lure, {"dog": "hafan"})
    assert next(translator.translate(["a dog runs."])).lower() == "hafan běží."


def test_a_cheap_term_does_not_crowd_out_a_dear_one(tmp_path):
    script = USUAL | {
        "německý": ([0, 1, 0, 0, 0], {}),
        "ovčák": USUAL["pes"],
        "běží": ([0, 0.1, 0, 0.9, 0], {".": 0, "německý": -9}),
    }
    translator = scripted(tmp_path, script, {"dog": "německý ovčák", "runs": "běží"})
    assert next(translator.translate(["a dog runs."])).lower() == "německý ovčák běží."


def test_a_term_by_itself_gets_no_other_word(tmp_path):
    script = {
        "</s>": ([0.3, 0.7], {"pes": 0, "hafan": -9}),
        "pes": ([0.6, 0.4], {"hafan": -1}),
        ".": ([0, 1], {"</s>": 0}),
    }
    assert next(scripted(tmp_path, script, {"dog": "hafan"}).translate(["dog"])) == "hafan"


@DIRECTIONS
@pytest.mark.parametrize("method", ["names", "none"])
def test_a_word_level_model_writes_a_term_that_it_does_not_know(tmp_path, method, backwards):
    glossary = {"dog": "ohař", "red bike": "červené kolo", "cat": "kočka"}
    options = {"glossary": glossary, "unknown_words": UnknownWords(method)}
    translator = Translator(saved(tmp_path, backwards=backwards), BRIEF, **options)
    first, second = translator.search(["the dog sees a red bike", "the cat sees the dog"])
    for entries, terms in ((first, ["ohař", "červené kolo"]), (second, ["kočka", "ohař"])):
        for entry in entries:
            assert all(term in entry.text.lower() for term in terms), entry.text
            assert not entry.unplaced


def test_a_term_outside_the_vocabulary_is_written_though_unknown_words_are_ruled_out(tmp_path):
    config = SearchConfig(unk_penalty=math.inf, max_length_ratio=1)
    [[entry]] = Translator(saved(tmp_path), config, glossary={"dog": "ohař"}).search(["the dog"])
    assert "ohař" in entry.text.lower()
    assert entry.log_probability > -math.inf


@DIRECTIONS
def test_a_factored_model_writes_the_lemma_with_the_tag_that_it_prefers(backwards):
    forms = {"NOUN|Case=Nom": "kolo", "NOUN|Case=Ins": "kolem"}
    dictionary = FormDictionary("cs", [Entry("kolo", tag, own, 1) for tag, own in forms.items()])
    plain = Pipeline("cs", segmenter=SentencePieceSegmenter.learn([["kolo", "to"]], 7))
    pipeline = FactoredPipeline(plain, dictionary, dict.fromkeys(forms, "NOUN+0"))
    tags = {own: pipeline.symbols_of(Analysis("kolo", tag))[-1] for tag, own in forms.items()}
    target = Side(pipeline, make_dictionary([*plain.segmenter.pieces, *tags.values()]))
    codec, vocabulary = Codec(SOURCE, target), target.dictionary.indices
    phrase = TermInflector(pipeline, vocabulary).phrase(GlossaryEntry("b", "kolo"), Usage())
    aligner, source = Aligner(codec, backwards), codec.read("a b")
    segment = Segment("a b", constraints=[Constraint(range(1, 2), (phrase,))])
    demands = Demands([aligner.constraints(segment, source.pieces)], [False], aligner.speller.bonds)
    for form, tag in tags.items():
        model = random_model(codec, model="factored")
        set_direction(model, backwards)
        model.decoder.tag_bias.data[codec.target_factors.tag_of[vocabulary[tag]]] += 5
        [[best]] = search_all(Ensemble([model]), [[source]], SearchConfig(), None, demands)
        assert best.met and form in pipeline.tokens_of(target.pieces(best.tokens))


@DIRECTIONS
def test_terms_beyond_the_most_that_a_sentence_can_have_are_reported(tmp_path, backwards):
    names = ["".join(own) for own in product("bcdfghjk", "aeiou", "lm")][: MAX_CONSTRAINTS + 2]
    line, glossary = " ".join(names), [(name, name, "fixed") for name in names]
    model = saved(tmp_path, tokenising(line, line), backwards)
    [[entry]] = Translator(model, SearchConfig(beam=1), glossary=glossary).search([line])
    written = entry.text.lower().split()
    assert set(names[:MAX_CONSTRAINTS]) <= set(written)
    assert entry.unplaced == tuple(names[MAX_CONSTRAINTS:])


@DIRECTIONS
def test_a_term_that_does_not_fit_the_length_limit_is_reported(tmp_path, caplog, backwards):
    path = tmp_path / "model.pt"
    save_stock_model(path, WORDS, "transformer", max_target_positions=4)
    if backwards:
        checkpoint = read_checkpoint(path)
        checkpoint["model"]["right_to_left"] = torch.tensor(1)
        write_checkpoint(path, checkpoint)
    translator = Translator(path, glossary={"dog": "pes", "bike": "to kolo to kolo to"})
    with caplog.at_level(logging.WARNING):
        [fitting], [cut] = translator.search(["the dog", "the dog sees a bike"])
    assert "pes" in fitting.text.lower() and not fitting.unplaced
    assert "pes" in cut.text.lower() and cut.unplaced == ("bike",)
    assert caplog.messages == ["line 2: could not place the translation of 'bike'"]
