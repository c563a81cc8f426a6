"""Small phrase-based models with known word links."""

import gzip
import random

from fairseq_plugins.corpus.word_alignment import format_links
from fairseq_plugins.lm.kneser_ney import estimate
from fairseq_plugins.smt.aligned_corpus import AlignedCorpus
from fairseq_plugins.smt.storage import new_model
from fairseq_plugins.smt.training import train_aligned
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.pipeline import Pipeline


def random_corpus(seed, size, source_words="abcde", target_words="ABCDEF", longest=6):
    """Pairs with crossing, multiple and missing links, and a few words that occur once."""
    generator, corpus = random.Random(seed), []
    for number in range(size):
        source = generator.choices(source_words, k=generator.randint(1, longest))
        target = generator.choices(target_words, k=max(1, len(source) + generator.randint(-1, 1)))
        if number % 5 == 0:
            source[0] = f"rare{number}"
        order = sorted(range(len(target)), key=lambda e: e + 3 * generator.random())
        links = {(s, e) for s, e in enumerate(order[: len(source)]) if generator.random() < 0.8}
        for _ in range(generator.choice((0, 0, 1, 2))):
            links.add((generator.randrange(len(source)), generator.randrange(len(target))))
        corpus.append((source, target, sorted(links)))
    return corpus


def aligned(corpus, folder):
    paths = [folder / name for name in ("source", "target", "links")]
    for side in range(2):
        write_lines(paths[side], (" ".join(row[side]) for row in corpus))
    write_lines(paths[2], (format_links(row[2]) for row in corpus))
    return AlignedCorpus(*paths)


def build_model(out, corpus, options, more_texts=()):
    """Its language models are trigrams of the target side, and bigrams of `more_texts`."""
    models = [estimate([row[1] for row in corpus], 3), *(estimate(text, 2) for text in more_texts)]
    pipelines = Pipeline("en", "none"), Pipeline("cs", "none")
    with new_model(out) as (folder, scratch):
        train_aligned(aligned(corpus, scratch), pipelines, iter(models), options, folder, scratch)
    return out


def read_tables(folder):
    """An export's phrase table with its reordering tables, by source and target phrase."""
    table = {}
    paths = [
        f"reordering-table.{kind}-msd-bidirectional-fe.gz" for kind in ("wbe", "phrase", "hier")
    ]
    for name in ["phrase-table.gz", *(path for path in paths if (folder / path).exists())]:
        with gzip.open(folder / name, "rt") as stream:
            for line in stream:
                source, target, scores, *rest = (field.split() for field in line.split("|||"))
                entry = table.setdefault((tuple(source), tuple(target)), {"reordering": []})
                if rest:
                    assert "scores" not in entry
                    entry["scores"], entry["counts"] = [*map(float, scores)], [*map(float, rest[1])]
                    entry["links"] = frozenset(tuple(map(int, link.split("-"))) for link in rest[0])
                else:
                    entry["reordering"] += map(float, scores)
    return table
