import json
import pickle
import random
from collections import Counter
from itertools import islice

import pytest

from fairseq_plugins.morphology.chooser import Chooser, train_chooser
from fairseq_plugins.morphology.conllu import Word, conllu_lines, read_conllu
from fairseq_plugins.morphology.dictionary import Analysis
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.factoring import learn_factored_pipeline
from fairseq_plugins.morphology.form_sources import add_forms
from fairseq_plugins.morphology.inflection import describe_clusters, read_symbols
from fairseq_plugins.morphology.lexicon import consolidate
from fairseq_plugins.morphology.tagger import Tagger
from fairseq_plugins.morphology.tags import NULL_TAG
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.pipeline import PipelineConfig

SIZE = 800
NOM, ACC = "NOUN|Case=Nom|Number=Sing", "NOUN|Case=Acc|Number=Sing"


@pytest.fixture(scope="module")
def corpus(toy_data):
    """English lines, Czech lines and Czech words."""
    lines = [(toy_data / f"train.{lang}").read_text().split("\n")[:SIZE] for lang in ("en", "cs")]
    return *lines, [s.words for s in islice(read_conllu(toy_data / "train.cs.conllu"), SIZE)]


def save(path, lines, sentences):
    write_lines(
        path, (row for pair in zip(sentences, lines, strict=True) for row in conllu_lines(*pair))
    )
    return path


def learn(english, czech, analyses, joint=False):
    config = PipelineConfig(vocabulary_size=400, joint=joint)
    return learn_factored_pipeline(config, "en", "cs", lambda: english, lambda: czech, analyses)


@pytest.fixture(scope="module")
def state(corpus, tmp_path_factory):
    conllu = save(tmp_path_factory.mktemp("factored") / "cs.conllu", *corpus[1:])
    return json.dumps(learn(*corpus[:2], conllu)[1].to_state())


@pytest.fixture
def pipeline(state):
    return FactoredPipeline.from_state(json.loads(state))


def symbols_of(pipeline, *words):
    return [symbol for word in words for symbol in pipeline.symbols_of(Analysis(*word))]


def test_only_inflected_words_get_a_cluster_id(pipeline, corpus):
    for words in corpus[2][:50]:
        symbols = pipeline.encode_analysed(words)
        assert set(symbols) <= set(pipeline.symbols)
        for word, (lemma, tag) in zip(words, pipeline.words_of(symbols), strict=True):
            if word.upos == "NOUN":
                assert lemma == word.lemma and f"Case={word.features['Case']}" in tag
            elif word.upos in ("PUNCT", "ADP"):
                assert tag == NULL_TAG
    factors = {pipeline.factors(symbol) for symbol in pipeline.symbols}
    assert len(factors) == len(pipeline.symbols)
    assert {(word, tag) for word, tag in factors if tag != NULL_TAG} == {
        (cluster, tag) for tag, cluster in pipeline.clusters.items()
    }


def test_nouns_cluster_by_number_as_english_does(pipeline):
    numbers = {}
    for tag, cluster in pipeline.clusters.items():
        if tag.startswith("NOUN"):
            numbers.setdefault(cluster, []).append("Plur" in tag)
    assert all(len(set(each)) == 1 for each in numbers.values())
    assert max(map(len, numbers.values())) > 1
    assert any(line.startswith(f"NOUN+1\t{NOM}\t") for line in describe_clusters(pipeline))


def test_wrong_tags_lose_no_word(corpus, tmp_path):
    english, czech, sentences = corpus
    generator, every = random.Random(1), [word for words in sentences for word in words]
    spoilt = [
        [
            generator.choice(every)._replace(form=word.form, head=0)
            if generator.random() < 0.5
            else word._replace(head=0)
            for word in words
        ]
        for words in sentences
    ]
    conllu = save(tmp_path / "cs.conllu", czech, spoilt)
    source, target, encoded = learn([*english, "Blank."], [*czech, ""], conllu, joint=True)
    encoded = list(encoded)
    assert [target.decode(symbols) for symbols in encoded] == [*czech, ""]
    assert {symbol for symbols in encoded for symbol in symbols} <= set(target.symbols)
    assert source.segmenter is target.segmenter


def test_a_tagger_travels_in_the_state(corpus, tmp_path):
    english, czech, sentences = (part[:150] for part in corpus)
    tagger = Tagger.train(save(tmp_path / "cs.conllu", czech, sentences), "cs", False, 2)
    _, target, encoded = learn(english, czech, tagger)
    copy = pickle.loads(pickle.dumps(target))
    assert copy.tagger and list(map(copy.encode, czech)) == list(encoded)
    assert all(copy.decode(copy.encode(line)) == line for line in corpus[1][150:300])


@pytest.mark.parametrize(
    "line", ["Úvod | Kontakt", "A+b|c NOUN+1|Case=Nom|Number=Sing", "<unk> </s> a▁b _ x@@ 10 000"]
)
def test_text_that_looks_like_factors_stays_text(pipeline, line):
    assert pipeline.decode(pipeline.encode(line)) == line
    tagged = [Word(token, "a|b+c", "NOUN", "Case=Nom") for token in pipeline.tokenize(line)]
    assert pipeline.decode(pipeline.encode_analysed(tagged)) == line


def test_a_malformed_factor_is_refused_with_its_line(pipeline, tmp_path):
    write_lines(tmp_path / "symbols", ["▁a ▁|", "▁pes NOUN+1|Case"])
    with pytest.raises(InputError, match="symbols, line 2"):
        list(read_symbols(pipeline, tmp_path / "symbols"))


def test_without_a_tagger_the_dictionary_analyses(pipeline, corpus):
    for line, words in zip(corpus[1][:50], corpus[2], strict=False):
        analysed = pipeline.words_of(pipeline.encode(line))
        assert [word.lemma for word in analysed] == [word.lemma for word in pipeline.analyse(words)]


def test_any_symbols_inflect_and_the_first_inflection_is_the_decoding(pipeline):
    generator = random.Random(1)
    ids = [symbol for symbol in pipeline.symbols if pipeline.factors(symbol)[1] != NULL_TAG]
    for _ in range(300):
        symbols = generator.choices(
            [*pipeline.symbols[:80], *ids, "▁", "<unk>"], k=generator.randrange(9)
        )
        texts, scores = zip(*pipeline.inflections(symbols, "a source", 5), strict=True)
        assert texts[0] == pipeline.decode(symbols, "a source")
        assert len(set(texts)) == len(texts) <= 5
        assert list(scores) == sorted(scores, reverse=True) and scores[0] <= 0


def test_added_forms_replace_analogy_but_not_the_trained_forms(pipeline, tmp_path):
    known = next(entry for entry in pipeline.dictionary if entry.tag == ACC)
    symbols = symbols_of(pipeline, ("zebra", ACC), ("kobra", ACC), known[:2])
    assert pipeline.decode(symbols) == f"Zebru kobru {known.form}"
    write_lines(tmp_path / "table", ["zebra\tzebrou\tN;ACC;SG", f"{known.lemma}\tjiné\tN;ACC;SG"])
    mono = [Word("kobrou", "kobra", "NOUN", "Case=Acc|Gender=Fem|Number=Sing")]
    add_forms(pipeline, tmp_path / "table")
    add_forms(pipeline, save(tmp_path / "mono.conllu", ["kobrou"], [mono]))
    pipeline = FactoredPipeline.from_state(pipeline.to_state())
    assert pipeline.decode(symbols) == f"Zebrou kobrou {known.form}"
    assert "Zebrou kobrou jiné" in dict(pipeline.inflections(symbols))


def test_consolidation_mends_a_noisy_tagger():
    readings = {
        "psi": Counter({Analysis("pes", NOM): 6}),
        "pes": Counter({Analysis("pes", NOM): 9}),
    }
    for stem in ("žen", "cen", "ryb", "vod"):
        readings[f"{stem}a"] = Counter({Analysis(f"{stem}a", NOM): 30})
        readings[f"{stem}u"] = Counter({Analysis(f"{stem}a", ACC): 30})
    readings["ženu"].update({Analysis("hnát", "VERB|Person=1"): 3, Analysis("žena", NOM): 2})
    readings["vody"] = Counter({Analysis("voda", "NOUN|Case=Gen"): 5})
    readings["vodu"] = Counter({Analysis("vod", ACC): 4})
    mended = consolidate(readings)
    assert mended["ženu"] == {("žena", ACC): 35}
    assert mended["vodu"] == {("voda", ACC): 4}
    assert mended["psi"] == {("psi", NOM): 6} and mended["pes"] == {("pes", NOM): 9}


def test_analyses_without_features_are_refused(corpus, tmp_path):
    english, czech, sentences = (part[:20] for part in corpus)
    bare = [[word._replace(feats="_") for word in words] for words in sentences]
    with pytest.raises(InputError, match="no inflected words"):
        learn(english, czech, save(tmp_path / "cs.conllu", czech, bare))


def test_another_version_or_a_damaged_state_is_refused(state):
    for change, message in (({"version": 9}, "version 9"), ({"dictionary": "a\tb"}, "damaged")):
        changed = json.loads(state)
        changed["factored"] |= change
        with pytest.raises(InputError, match=message):
            FactoredPipeline.from_state(changed)


def test_the_neural_chooser_learns_to_inflect(pipeline, corpus, tmp_path):
    czech, sentences = corpus[1][-100:], corpus[2]
    encoded = list(map(pipeline.encode_analysed, sentences[-100:]))

    def restored(chooser):
        pipeline.chooser = chooser
        return sum(pipeline.decode(s) == line for s, line in zip(encoded, czech, strict=True))

    train_chooser(pipeline, sentences[:-100], epochs=12).save(tmp_path / "chooser")
    assert restored(train_chooser(pipeline, sentences[:1], epochs=1)) < 30
    assert restored(Chooser.load(tmp_path / "chooser")) > 85
    assert pipeline.inflections(encoded[0])[0][0] == pipeline.decode(encoded[0])

    with pytest.raises(InputError, match="other tags"):
        pipeline.chooser = Chooser(["pes"], [NOM], "pes")
    for content in ((tmp_path / "chooser").read_bytes()[:-200], b"text", b""):
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(InputError, match="bad: damaged"):
            Chooser.load(tmp_path / "bad")
