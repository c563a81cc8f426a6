"""Both searches are held to an exhaustive enumeration, scored by kenlm."""

import random
from collections import Counter
from itertools import product
from types import SimpleNamespace
from unittest.mock import patch
from xml.etree import ElementTree

import numpy as np
import pytest

from fairseq_plugins.combination.aligned_method import MAX_BEAM, MAX_SYSTEMS, MAX_TOKENS
from fairseq_plugins.combination.alignment import UNALIGNED, align
from fairseq_plugins.combination.combine import Combiner, tune_combination
from fairseq_plugins.combination.guards import count_faults
from fairseq_plugins.combination.method import load_method
from fairseq_plugins.combination.networks import build_networks
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.lm.arpa import arpa_blocks
from fairseq_plugins.lm.kneser_ney import estimate
from fairseq_plugins.lm.query import LanguageModel
from fairseq_plugins.text.errors import InputError

HOUSES = ["the large building", "the large home", "a big house", "a huge house"]
SVG = "{http://www.w3.org/2000/svg}"
both_methods = pytest.mark.parametrize("name", ["confusion", "memt"])


def make(name, *rows, **options):
    """The rows are tokenised already."""
    kind = load_method(name)
    systems = [f"s{number}" for number in range(len(rows[0]))]
    tokens = SimpleNamespace(sentences=[[tuple(line.split()) for line in row] for row in rows])
    with patch("fairseq_plugins.combination.aligned_method.TokenizedPool", return_value=tokens):
        return kind(SimpleNamespace(systems=systems, lines=rows), kind.Options(**options))


def untuned(method, systems):
    return method.start_weights(np.full(systems, 1 / systems))


def nbest(name, lines, size=1, **options):
    method = make(name, lines, **options)
    found = next(method.search_tokens(untuned(method, len(lines)), size))
    return [" ".join(tokens) for tokens in found.tokens]


def write_model(path, lines):
    path.write_bytes(b"".join(arpa_blocks(estimate([line.split() for line in lines], 3))))
    return str(path)


def slots(lines, skeleton):
    """Each slot as a map from its words, "" for ε, to their voters."""
    vocabulary, words, lengths, links = align([line.split() for line in lines])
    networks = build_networks(words, lengths, links, np.arange(len(lines)))
    return read_slots(networks, vocabulary, skeleton)


def read_slots(networks, vocabulary, skeleton):
    bounds, labels = networks.arc_bounds, [*vocabulary, ""]
    return [
        {
            labels[networks.words[arc]]: {s for s in range(8) if networks.voters[arc] >> s & 1}
            for arc in range(bounds[slot], bounds[slot + 1])
        }
        for slot in range(*networks.slot_bounds[skeleton : skeleton + 2])
    ]


def all_network_paths(method, lines):
    sentence = method._sentences[0]
    for skeleton in range(len(lines)):
        network = read_slots(method._networks(sentence), sentence.aligned.vocabulary, skeleton)
        for path in product(*(slot.items() for slot in network)):
            features = Counter(f"vote:s{system}" for _, voters in path for system in voters)
            features[f"primary:s{skeleton}"] = 1
            yield tuple(word for word, _ in path if word), features


def all_memt_paths(method, lines):
    """The search as its paper describes it, without beam or recombination."""
    inputs = [line.split() for line in lines]
    systems, links = range(len(inputs)), align(inputs).links

    def is_mark(system, position):
        return position < len(inputs[system]) and not inputs[system][position].isalnum()

    def advance(system, position, used, horizon):
        while position < len(inputs[system]) and (
            (system, position) in used or is_mark(system, position) or position < horizon
        ):
            position += 1
        return position

    def count_matches(path):
        words = ["<s>", *(inputs[system][position] for system, position in path), "</s>"]
        features = Counter()
        for other in systems:
            theirs = ["<s>", *inputs[other], "</s>"]
            linked = [links[system, position, other] for system, position in path]
            places = [0, *(None if p == UNALIGNED else p + 1 for p in linked), len(theirs) - 1]
            for order, end in product((1, 2, 3), range(2, len(words) + 1)):
                start = end - order
                if start >= 0 and (first := places[start]) is not None:
                    matches = places[start:end] == list(range(first, first + order))
                    exact = matches and words[start:end] == theirs[first : first + order]
                    features[f"match{order}:s{other}"] += matches
                    features[f"exact{order}:s{other}"] += exact
        return tuple(words[1:-1]), features

    def extend(path, frontiers, used, speakers):
        for system in speakers:
            position = frontiers[system]
            if position == len(inputs[system]):
                yield count_matches(path)
            elif len(path) < max(map(len, inputs)):
                now_used = used | set(enumerate(links[system, position].tolist()))
                goes_on = is_mark(system, position + 1) and (system, position + 1) not in used
                moved, horizon = frontiers, 0
                for _ in range(2):
                    moved = [advance(s, moved[s], now_used, horizon) for s in systems]
                    if goes_on:
                        moved[system] = position + 1
                    horizon = max(moved) - method._radius
                rest = min(len(inputs[s]) - moved[s] for s in systems)
                own_rest = len(inputs[system]) - moved[system]
                marks = next(n for n in range(99) if not is_mark(system, position + 1 + n))
                if len(path) + 1 + min(own_rest, rest + goes_on * marks) <= max(map(len, inputs)):
                    next_speakers = [system] if goes_on else systems
                    yield from extend([*path, (system, position)], moved, now_used, next_speakers)

    return extend([], [0] * len(inputs), set(), systems)


@pytest.mark.parametrize(
    ("name", "all_paths"), [("confusion", all_network_paths), ("memt", all_memt_paths)]
)
@pytest.mark.parametrize("seed", range(25))
def test_the_lists_are_those_of_an_exhaustive_search(name, all_paths, seed, tmp_path):
    generator = random.Random(seed)
    words = ["a", "A", "b", "c", "d", ",", ".", "talo", "talon"]
    lines = [" ".join(generator.choices(words, k=generator.randint(2, 5))) for _ in range(3)]
    options = {"radius": seed % 4} if name == "memt" else {}
    method = make(name, lines, beam=MAX_BEAM, **options)
    weights = np.random.default_rng(seed).normal(size=len(method.feature_names))
    model = LanguageModel(write_model(tmp_path / "lm.arpa", lines))
    aligned, _, guards = method._sentences[0]

    best = {}
    for tokens, features in all_paths(method, lines):
        features.update(words=len(tokens), lm=model.log10_prob(tokens))
        row = np.array([features[feature] for feature in method.feature_names])
        if tokens not in best or row @ weights > best[tokens] @ weights:
            best[tokens] = row
    numbers = {word: number for number, word in enumerate([*aligned.vocabulary, ""])}
    faults = {t: count_faults(guards, np.array([numbers[w] for w in ("", *t, "")])) for t in best}
    allowed = [tokens for tokens in best if faults[tokens] == min(faults.values())]
    scores = sorted((best[tokens] @ weights for tokens in allowed), reverse=True)

    found = next(method.search_tokens(weights, 10))
    assert len(set(found.tokens)) == len(found.tokens)
    assert set(found.tokens) <= set(allowed)
    assert found.features @ weights == pytest.approx(scores[:10], abs=1e-4)
    assert found.features == pytest.approx(np.array([best[t] for t in found.tokens]), abs=1e-4)


def test_the_network_allows_the_big_house():
    assert slots(HOUSES, 0) == [
        {"the": {0, 1}, "a": {2, 3}},
        {"large": {0, 1}, "big": {2}, "huge": {3}},
        {"building": {0}, "home": {1}, "house": {2, 3}},
    ]
    assert "the big house" in nbest("confusion", HOUSES, 100)


def test_words_take_the_skeletons_order():
    lines = ["today it rains", "it rains today"]
    assert [list(slot) for slot in slots(lines, 0)] == [["today"], ["it"], ["rains"]]
    assert [list(slot) for slot in slots(lines, 1)] == [["it"], ["rains"], ["today"]]


def test_a_word_that_the_skeleton_lacks_gets_one_slot_wherever_it_stands():
    assert slots(["it rains", "today it rains", "it rains today"], 0) == [
        {"": {0}, "today": {1, 2}},
        {"it": {0, 1, 2}},
        {"rains": {0, 1, 2}},
    ]


def test_every_word_of_every_system_is_in_every_network():
    generator = random.Random(1)
    for _ in range(50):
        lines = [
            " ".join(generator.choices("abcdefg", k=generator.randint(1, 9))) for _ in range(5)
        ]
        for skeleton, system in product(range(5), repeat=2):
            network = slots(lines, skeleton)
            own = [w for slot in network for w, voters in slot.items() if w and system in voters]
            assert sorted(own) == sorted(lines[system].split())
            assert system != skeleton or own == lines[system].split()


@pytest.mark.parametrize(("name", "options"), [("confusion", {}), ("memt", {"radius": 1})])
@pytest.mark.parametrize("before", [0, 61, 130])
def test_the_majority_mends_each_systems_mistake(name, options, before):
    start = "".join(f"w{number} " for number in range(before))
    lines = ["a fox sat on the mat .", "a cat sang on the mat .", "a cat sat on the rug ."]
    found = nbest(name, [start + line for line in lines], **options)
    assert found == [start + "a cat sat on the mat ."]


@both_methods
@pytest.mark.parametrize("beam", [1, 5])
def test_any_weights_give_ranked_lists_that_start_with_the_best_hypothesis(name, beam):
    generator = random.Random(beam)
    words = [*"abcdefghij", *',,."()', "1", "2"]
    rows = [
        [" ".join(generator.choices(words, k=generator.randint(0, 80))) for _ in range(4)]
        for _ in range(30)
    ]
    method = make(name, *rows, beam=beam)
    for weights in np.random.default_rng(beam).normal(size=(3, len(method.feature_names))):
        for best, found in zip(
            method.search_tokens(weights, 1), method.search_tokens(weights, 20), strict=True
        ):
            assert best.tokens == found.tokens[:1] != []
            assert len(set(found.tokens)) == len(found.tokens)
            assert (np.diff(found.features @ weights) < 1e-9).all()


@both_methods
def test_empty_lines_take_no_part(name):
    method = make(name, ["", "", "good day"], ["", "", ""], ["a", "a", "a"])
    found = [candidates.tokens for candidates in method.search_tokens(untuned(method, 3), 5)]
    assert found == [[("good", "day")], [()], [("a",)]]


@both_methods
def test_symbols_typed_in_an_input_stay_words(name):
    assert nbest(name, ["<s> a </s> <unk> ε"] * 2) == ["<s> a </s> <unk> ε"]


@both_methods
def test_no_hypothesis_opens_a_bracket_that_it_does_not_close(name):
    found = nbest(name, ["he ( the boss ) left", "he , our boss , left", "he my boss went"], 100)
    assert any("(" in line for line in found)
    assert all(line.count("(") == line.count(")") for line in found)


def test_the_radius_drops_words_that_lag_behind():
    lines = ["x a b c d e", "a b c d e y"]
    assert "a b c x d e" not in nbest("memt", lines, 100, radius=2)
    assert "a b c x d e" in nbest("memt", lines, 100, radius=3)


@pytest.mark.parametrize("word", ["cat", "dog"])
def test_an_outside_model_decides_a_tie_even_if_it_is_lower_case(word, tmp_path):
    path = write_model(tmp_path / "lm.arpa", [f"the {word} sat"] * 3 + ["cat dog"])
    method = make("memt", ["the Cat sat down", "the Dog sat down"], lm=path)
    tokens, features = next(method.search_tokens(untuned(method, 2), 1))
    assert tokens == [("the", word.title(), "sat", "down")]
    log_prob = LanguageModel(path).log10_prob(["the", word, "sat", "down"])
    assert method.feature_names[:3] == ["words", "lm", "lm_unknown"]
    assert features[0, :3] == pytest.approx([4, log_prob, 1], abs=1e-4)


@both_methods
def test_tuning_learns_to_overrule_two_systems_that_err_together(name):
    generator = random.Random(1)
    words = ["".join(generator.choices("abcdefghijklmnop", k=6)) for _ in range(300)]
    rows, references = [], []
    for _ in range(80):
        truth = generator.sample(words, 10)
        first, second = list(truth), list(truth)
        first[generator.randrange(10)] = generator.choice(words)
        for position in generator.sample(range(10), 3):
            second[position] = generator.choice(words)
        rows.append([" ".join(line) for line in (first, second, second)])
        references.append([" ".join(truth)])
    training, test = (Pool(part, ["good", "bad", "copy"], "en") for part in (rows[:50], rows[50:]))

    def bleu(weights):
        lines = list(Combiner.make(test, weights, name).translations())
        return make_metric("bleu").corpus_score(lines, references[50:])

    majority = make_metric("bleu").corpus_score([row[1] for row in rows[50:]], references[50:])
    assert bleu(tune_combination(training, references[:50], name)) > majority + 25


@both_methods
def test_input_beyond_the_limits_is_refused(name):
    with pytest.raises(InputError, match=f"s1, line 2: {MAX_TOKENS + 1} tokens"):
        make(name, ["a", "a"], ["a", "a " * (MAX_TOKENS + 1)])
    with pytest.raises(InputError, match=f"at most {MAX_SYSTEMS} systems"):
        make(name, ["a"] * (MAX_SYSTEMS + 1))
    with pytest.raises(InputError, match="the beam must be"):
        make(name, ["a", "a"], beam=0)
    assert nbest(name, ["a b"] * (MAX_SYSTEMS - 1) + ["a c"]) == ["a b"]


def test_a_negative_radius_is_refused():
    with pytest.raises(InputError, match="the radius must be"):
        make("memt", ["a", "a"], radius=-1)


def test_the_drawing_marks_the_best_path_and_keeps_markup_as_text():
    lines = ["<script> a&b \x01 x", "<script> a&b \x01 y", "<script> a&b \x01 y"]
    method = make("confusion", lines, ["", "", ""])
    picture = ElementTree.fromstring(method.draw(0, untuned(method, 3)))
    arcs = [(arc.get("class"), *arc.itertext()) for arc in picture.iter(f"{SVG}g")]
    assert arcs == [
        ("chosen", "<script>", "1-3"),
        ("chosen", "a&b", "1-3"),
        ("chosen", "\ufffd", "1-3"),
        ("chosen", "y", "2-3"),
        ("other", "x", "1"),
    ]
    with pytest.raises(InputError, match="line 2 is empty"):
        method.draw(1, untuned(method, 3))


def test_a_long_drawing_wraps_inside_its_page():
    method = make("confusion", [" ".join(f"word{number}" for number in range(60))] * 2)
    picture = ElementTree.fromstring(method.draw(0, untuned(method, 2)))
    nodes = [(int(node.get("cx")), int(node.get("cy"))) for node in picture.iter(f"{SVG}circle")]
    assert len({y for _, y in nodes}) > 1
    assert all(x < int(picture.get("width")) and y < int(picture.get("height")) for x, y in nodes)
