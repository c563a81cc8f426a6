"""How well a glossary's terms are placed and inflected. Needs Debian's hunspell and hunspell-cs.

A term is a lemma that a reference has and the plain translation lacks, with the English word that
is aligned to it. Each sentence is translated with its own term.

The second table has one glossary of frequent words, whose usual translations the model is sure of.
"""

import argparse
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import regex
import sacrebleu
from lemminflect import getAllLemmas

from benchmarks.common import print_table, run
from fairseq_plugins.corpus.word_alignment import align_words
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.morphology.tags import part_of_speech
from fairseq_plugins.smt.system import PhraseBasedSystem
from fairseq_plugins.tasks.prepared import find_codec
from fairseq_plugins.text.documents.segments import WORD
from fairseq_plugins.text.languages import conventions_of
from fairseq_plugins.text.lines import read_parallel

PARTS_OF_SPEECH = ("NOUN", "ADJ", "VERB")
# Each with its term, and patterns for the term's forms and for the model's own words.
FREQUENT = {
    "man": ("chlapík", r"chlapí[kc]\w*", r"muž(e|i|em|ů|ům|ích|ové|ovi)?"),
    "woman": ("dáma", r"dám(a|y|ě|u|ou|ám|ách|ami)?", r"žen(a|y|ě|u|ou|ám|ách|ami)?"),
    "boy": ("hoch", r"ho(ch|š)(a|u|ovi|em|i|y|ů|ům|ích)?", r"chlap(ec|c\w+|eč\w+)|klu[kc]\w*"),
    "girl": ("slečna", r"sleče?n\w*", r"dív(ek|[kc]\w+)|hol[kč]\w+"),
    "dog": ("německý ovčák", r"(něme\w+ )?ovčá\w+", r"pes|ps(a|i|y|ů|em|ům|ovi|u|ech)"),
    "shirt": ("halena", r"halen\w*", r"tri[kč]\w+|košil\w+"),
    "hat": ("čapka", r"čap(ek|[kc]\w+)", r"klobou\w+|čepic\w*"),
    "street": ("bulvár", r"bulvár\w*", r"ulic\w*"),
    "red": ("rudý", r"rud\w+", r"červen\w+"),
    "run": ("utíkat", r"utík\w+", r"běž(í|ící\w*)|běh(á|ají)"),
    "sit": ("dřepět", r"dřep\w+", r"sed(í|ící\w*)"),
}


class Case(NamedTuple):
    line: int
    source: str
    lemma: str
    form: str  # the reference's
    upos: str


def hunspell_stems(words: Iterable[str]) -> dict[str, set[str]]:
    """A word that Hunspell does not know has none."""
    stems: dict[str, set[str]] = {word: set() for word in words}
    printed = run("env", "LC_ALL=C.UTF-8", "hunspell", "-d", "cs_CZ", "-s", stdin="\n".join(stems))
    for word, *own in filter(None, map(str.split, printed.splitlines())):
        stems.setdefault(word, set()).update(own)
    return stems


class Judge:
    """Knows lemmas from the tagger of factored data, and from Hunspell."""

    def __init__(self, factored: Path) -> None:
        self.pipeline = find_codec(factored).target.pipeline

    def analyses(self, line: str) -> list:
        return self.pipeline.normalise(self.pipeline.tag(line))

    def lemmas(self, lines: Sequence[str]) -> list[set[str]]:
        """Those that each line may hold. A word that is not Czech has only itself."""
        stems = hunspell_stems(word for line in lines for word in WORD.findall(line.lower()))
        return [
            {
                own
                for form, analysis in self.analyses(line)
                for known in [stems.get(form.lower(), set())]
                for own in {form.lower(), *known, *([analysis.lemma] if known else [])}
            }
            for line in lines
        ]


def find_cases(
    data: Path, pairs: Sequence[tuple[str, ...]], plain: Sequence[str], judge: Judge
) -> Iterator[Case]:
    """At most one for each line and lemma."""
    dictionary, skipped = judge.pipeline.dictionary, conventions_of("en").function_words.split()

    def lemma_of(word: str) -> str:
        return next((analysis.lemma for analysis in dictionary.analyses(word)), word)

    training = read_parallel(data / "train.en", data / "train.cs")
    sources = [WORD.findall(source.lower()) for source, _ in pairs]
    targets = [judge.analyses(target) for _, target in pairs]
    corpus = [
        *zip(sources, ([own.lemma for _, own in words] for words in targets), strict=True),
        *(
            (WORD.findall(s.lower()), [*map(lemma_of, WORD.findall(t.lower()))])
            for s, t in training
        ),
    ]
    alignments = list(align_words(corpus))
    real = hunspell_stems(own.lemma for words in targets for _, own in words if own.lemma.isalpha())
    draw, taken = random.Random(0), set()
    for line, present in enumerate(judge.lemmas(plain)):
        links = list(alignments[line])
        for source, target in draw.sample(links, len(links)):
            word, (form, (lemma, tag)) = sources[line][source], targets[line][target]
            upos = part_of_speech(tag)
            is_one_to_one = sum(s == source or t == target for s, t in links) == 1
            is_term = word.isalpha() and len(word) > 2 and word not in skipped
            is_new = lemma.islower() and lemma not in present | taken and form not in present
            is_base = lemma in real.get(lemma, ()) and upos in PARTS_OF_SPEECH
            if is_one_to_one and is_term and is_new and is_base and sources[line].count(word) == 1:
                taken.add(lemma)
                base = getAllLemmas(word, upos).get(upos, [word])[0] if upos != "ADJ" else word
                yield Case(line, base, lemma, form.lower(), upos)
                break


def with_own_terms(
    translator: Translator, sources: Sequence[str], cases: Sequence[Case], *flags: str
) -> list[str]:
    texts: list[str] = []
    for case in cases:
        translator.use_glossary([(case.source, case.lemma, *flags)])
        texts += translator.translate([sources[case.line]])
    translator.use_glossary(None)
    return texts


def row(
    texts: Sequence[str], cases: Sequence[Case], references: Sequence[str], judge: Judge
) -> list[str]:
    """A form is right if the reference has it, and real if it is a Czech word of the lemma."""
    right = [case.form in WORD.findall(t.lower()) for case, t in zip(cases, texts, strict=True)]
    lemmas = zip(cases, judge.lemmas(texts), right, strict=True)
    real = [is_right or case.lemma in own for case, own, is_right in lemmas]
    own_references = [references[case.line] for case in cases]
    bleu = sacrebleu.corpus_bleu(texts, [own_references]).score
    return [f"{sum(real) / len(cases):.1%}", f"{sum(right) / max(sum(real), 1):.1%}", f"{bleu:.2f}"]


def placement_row(
    texts: Sequence[str], plain: Sequence[str], sources: Sequence[str], references: Sequence[str]
) -> list[str]:
    """For BLEU, a term and the model's own word count as the same, so only its place matters."""

    def count(pattern: str, text: str) -> int:
        return len(regex.findall(rf"(?i)\b(?:{pattern})\b", text))

    def levelled(text: str) -> str:
        for word, (_, term, own) in FREQUENT.items():
            text = regex.sub(rf"(?i)\b(?:{term}|{own})\b", word, text)
        return text

    kept = late = 0
    for text, usual, source in zip(texts, plain, sources, strict=True):
        kept += any(
            count(term, text) and count(own, text) >= count(own, usual) > 0
            for _, term, own in FREQUENT.values()
        )
        late += count(r"\w+[.!?] \w+", text) > count(r"\w+[.!?] \w+", source)
    bleu = sacrebleu.corpus_bleu([*map(levelled, texts)], [[*map(levelled, references)]]).score
    return [str(kept), str(late), f"{bleu:.2f}"]


def placement_rows(
    system: Translator, sources: Sequence[str], references: Sequence[str]
) -> list[list[str]]:
    """Without the glossary of frequent words and with it, on the lines that it applies to."""
    system.use_glossary({word: term for word, (term, *_) in FREQUENT.items()})
    find = system.reader.find_terms
    pairs = [own for own in zip(sources, references, strict=True) if find and any(find(own[0]))]
    sources, references = zip(*pairs, strict=True)
    texts = list(system.translate(sources))
    system.use_glossary(None)
    plain = list(system.translate(sources))
    return [
        [kind, str(len(own)), *placement_row(own, plain, sources, references)]
        for kind, own in (("none", plain), ("frequent words", texts))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="folder of train, valid and test, in en and cs")
    add("--model", required=True, help="its plain translation decides which terms are missing")
    add("--factored", type=Path, required=True, help="a factored model with its tagger")
    add("--forms", nargs="+", default=[], help="also try the model with these")
    add("--phrase-based", help="also try this model")
    add("--split", default="test", choices=("valid", "test"))
    add("--terms", type=int, default=300)
    args = parser.parse_args()

    pairs = list(read_parallel(*(args.data / f"{args.split}.{lang}" for lang in ("en", "cs"))))
    sources, references = zip(*pairs, strict=True)
    judge, model = Judge(args.factored), Translator(args.model)
    cases = list(find_cases(args.data, pairs, list(model.translate(sources)), judge))
    cases = random.Random(0).sample(cases, args.terms)
    systems = {"model": model, "factored": Translator(args.factored)}
    if args.forms:
        systems["model, --forms"] = Translator(args.model, glossary={}, forms=args.forms)
    if args.phrase_based:
        systems["phrase-based"] = PhraseBasedSystem(args.phrase_based)
    rows = []
    for name, system in systems.items():
        outputs = {
            "none": list(system.translate([sources[case.line] for case in cases])),
            "fixed base forms": with_own_terms(system, sources, cases, "fixed"),
            "inflected": with_own_terms(system, sources, cases),
        }
        rows += [[name, kind, *row(own, cases, references, judge)] for kind, own in outputs.items()]
    print_table(
        ["System", "Glossary", "Terms that appear", "In the reference's form", "BLEU"], rows
    )
    header = ["Lines", "Keep the model's word", "Go on after the stop", "BLEU of the rest"]
    rows = [
        [name, *own]
        for name, system in systems.items()
        for own in placement_rows(system, sources, references)
    ]
    print_table(["System", "Glossary", *header], rows)


if __name__ == "__main__":
    main()
