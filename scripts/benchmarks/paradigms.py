"""The forms that a glossary offers without a tagger: those that it misses, and the non-words.

Needs Debian's hunspell with hunspell-cs and hunspell-lv, or voikko-fi.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Set
from pathlib import Path

from benchmarks.common import print_table, run
from fairseq_plugins.morphology.form_sources import read_forms
from fairseq_plugins.morphology.glossary.paradigms import WordListParadigms
from fairseq_plugins.text.lines import read_lines
from fairseq_plugins.text.pipeline import Pipeline, learn_casing
from fairseq_plugins.text.voikko import load_voikko

PARTS_OF_SPEECH = ("NOUN", "ADJ", "VERB")
HUNSPELL = {"cs": "cs_CZ", "lv": "lv_LV"}
HEADER = ["Treebank", "Class", "Tokens", "Recall", "Forms a lemma", "Non-words"]


def misspelt(words: Set[str], lang: str) -> set[str]:
    if lang == "fi":
        spell = load_voikko().spell
        return {word for word in words if not spell(word)}
    command = ("env", "LC_ALL=C.UTF-8", "hunspell", "-d", HUNSPELL[lang], "-l")
    return set(run(*command, stdin="\n".join(words)).split())


def rows(paradigms: WordListParadigms, lang: str, path: Path) -> Iterator[list[object]]:
    """Non-words are counted for the lemmas that the spelling checker knows, each lemma once."""
    words = [own for own in read_forms(path) if (own.lemma + own.form).isalpha()]
    for upos in PARTS_OF_SPEECH:
        tokens = Counter((own.lemma.lower(), own.form.lower()) for own in words if own.upos == upos)
        forms = {lemma: paradigms.forms(lemma) for lemma, _ in tokens}
        found = sum(count for (lemma, form), count in tokens.items() if form in forms[lemma])
        wrong = misspelt(set().union(*forms.values()), lang)
        judged = [form in wrong for lemma in forms.keys() - wrong for form in forms[lemma]]
        if judged:
            recall, mean = found / tokens.total(), sum(map(len, forms.values())) / len(forms)
            figures = f"{recall:.1%}", f"{mean:.1f}", f"{sum(judged) / len(judged):.1%}"
            yield [path.stem, upos, tokens.total(), *figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--lang", required=True, choices=("cs", "lv", "fi"))
    add("--text", required=True, help="a training text, whose words are the known ones")
    add("--treebanks", type=Path, nargs="+", required=True, help="CoNLL-U, or UniMorph tables")
    args = parser.parse_args()
    pipeline = Pipeline(args.lang)
    learn_casing(pipeline, read_lines(args.text))
    paradigms = WordListParadigms(pipeline.known_words(()), args.lang)
    print_table(
        HEADER, [row for path in args.treebanks for row in rows(paradigms, args.lang, path)]
    )


if __name__ == "__main__":
    main()
