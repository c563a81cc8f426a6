"""Tagger accuracy, inflection by analogy, and the round trip through lemmas and tags."""

import argparse
import time
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

from benchmarks.common import print_table
from fairseq_plugins.morphology.chooser import Chooser, train_chooser
from fairseq_plugins.morphology.conllu import project, with_analyses
from fairseq_plugins.morphology.factoring import learn_factored_pipeline
from fairseq_plugins.morphology.form_sources import load_dictionary
from fairseq_plugins.morphology.inflection import inflect, parse_tag
from fairseq_plugins.morphology.lexicon import raw_analysis
from fairseq_plugins.morphology.tagger import Tagger, accuracy, tag_lines
from fairseq_plugins.morphology.tags import NULL_TAG
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines
from fairseq_plugins.text.pipeline import Pipeline, PipelineConfig, learn_casing

# The treebank to learn from, and one that shares no sentence with it.
TREEBANKS = {
    "en": ("multi30k-en-cs/treebank.en.conllu", "ud/en_ewt-ud-test.conllu"),
    "cs": ("multi30k-en-cs/treebank.cs.conllu", "ud/cs_pud-ud-test.conllu"),
    "fi": ("tatoeba-en-fi/treebank.fi.conllu", "ud/fi_pud-ud-test.conllu"),
}
UDPIPE_DEFAULTS = (
    "order=3;guesser_suffix_rules=8;guesser_enrich_dictionary=6;guesser_prefixes_max=4"
)
TABLES = {"cs": "czech", "lv": "latvian", "fi": "finnish"}


def tagger_for(lang: str, data: Path, work: Path) -> Tagger:
    path = work / f"{lang}.udpipe"
    if not path.exists():
        options = "" if lang == "fi" else UDPIPE_DEFAULTS
        treebank = data / TREEBANKS[lang][0]
        Tagger.train(treebank, lang, parser=lang == "en", tagger_options=options).save(path)
    return Tagger.load(path)


def taggers(data: Path, work: Path) -> Iterator[list[str]]:
    yield ["Treebank", "Lemma", "UPOS", "Features", "UAS", "LAS"]
    for lang, (_, held_out) in TREEBANKS.items():
        scores = accuracy(tagger_for(lang, data, work), data / held_out, lang).values()
        yield [Path(held_out).stem, *(f"{score:.1f}" for score in scores), "", ""][:6]


def analogy(data: Path, work: Path) -> Iterator[list[str]]:
    yield ["Language", "dev", "test"]
    for lang, name in TABLES.items():
        prefix = data / "sigmorphon2017-inflection" / name
        dictionary = load_dictionary([f"{prefix}-train-high"], lang)
        row = [name.title()]
        for split in ("dev", "uncovered-test"):
            right = [
                inflect(dictionary, lemma, parse_tag(tag))[0][0] == form
                for lemma, form, tag in (
                    line.split("\t") for line in read_lines(f"{prefix}-{split}")
                )
            ]
            row.append(share(right))
        yield row


def round_trip(data: Path, work: Path) -> Iterator[list[str]]:
    """Encoding spells out a word that would not come back; that is left out here."""
    corpus, tagger, conllu = (
        data / "multi30k-en-cs",
        tagger_for("cs", data, work),
        work / "train.cs.conllu",
    )
    if not conllu.exists():
        plain = Pipeline("cs")
        learn_casing(plain, lines := list(read_lines(corpus / "train.cs")))
        truecased = (plain.truecaser.truecase(plain.tokenize(line)) for line in lines)
        write_lines(conllu, tag_lines(tagger, map(plain.tokenizer.detokenize, truecased), "cs"))
    readers = [lambda lang=lang: read_lines(corpus / f"train.{lang}") for lang in ("en", "cs")]
    config = PipelineConfig(vocabulary_size=4000, joint=False)
    _, pipeline, _ = learn_factored_pipeline(config, "en", "cs", *readers, conllu, tagger=tagger)
    if not (work / "chooser").exists():
        pairs = with_analyses(read_lines(corpus / "train.cs"), conllu)
        sentences = (project(sentence, pipeline.tokenize(line)) for line, sentence in pairs)
        train_chooser(pipeline, sentences).save(work / "chooser")

    tagged = [pipeline.tag(line) for line in read_lines(corpus / "valid.cs")]
    forms = [word.form for words in tagged for word in words]
    as_tagged = [[raw_analysis(word.form, word) for word in words] for words in tagged]
    normalised = [[analysis for _, analysis in pipeline.normalise(words)] for words in tagged]
    is_inflected = [word.tag != NULL_TAG for words in normalised for word in words]
    is_new = [not pipeline.dictionary.analyses(form) for form in forms]

    def row(name: str, restored: list[str]) -> list[str]:
        right = [ours == form for ours, form in zip(restored, forms, strict=True)]
        parts = (right, compress(right, is_inflected), compress(right, is_new))
        return [name, *(share(list(part)) for part in parts)]

    yield [
        "Analysis and choice",
        f"All {len(forms):,} tokens",
        f"{sum(is_inflected):,} inflected",
        f"{sum(is_new):,} not in train",
        "10-best lists/s",
    ]
    encoded = [[s for word in words for s in pipeline.symbols_of(word)] for words in normalised]
    for name, chooser in (("unigram", None), ("neural", Chooser.load(work / "chooser"))):
        pipeline.chooser = chooser
        restored = [form for symbols in encoded for form in pipeline.tokens_of(symbols)]
        start = time.process_time()
        for symbols in encoded:
            pipeline.inflections(symbols, k=10)
        rate = len(encoded) / (time.process_time() - start)
        yield [*row(f"Normalised, {name}", restored), f"{rate:,.0f}"]
    restored = [inflect(pipeline.dictionary, *word)[0][0] for words in as_tagged for word in words]
    yield [*row("As tagged, unigram", restored), ""]


def share(right: list[bool]) -> str:
    return f"{sum(right) / len(right):.1%}"


def main() -> None:
    parts = {part.__name__: part for part in (taggers, analogy, round_trip)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument(
        "--work", type=Path, required=True, help="keeps the taggers, tagged text and the chooser"
    )
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    for name in args.parts:
        header, *rows = parts[name](args.data, args.work)
        print_table(header, rows)


if __name__ == "__main__":
    main()
