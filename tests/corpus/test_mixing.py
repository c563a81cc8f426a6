import random
from collections import Counter

import pytest

from fairseq_plugins.corpus import sorting
from fairseq_plugins.corpus.mixing import mix
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_parallel

FIRST = [(f"a\t{n}\u2028", f"á {n}") for n in range(99)] + [("", "")]
SECOND = [(f"b {n}", f"č {n}") for n in range(100)]


def test_rows_sort_alike_in_memory_and_on_disk(monkeypatch):
    keyed = [(random.Random(n).getrandbits(n % 30 + 35), row) for n, row in enumerate(FIRST)]
    expected = [row for _, row in sorted(keyed)]
    assert list(sorting.sort_rows(keyed)) == expected
    monkeypatch.setattr(sorting, "RUN_BYTES", 500)
    assert list(sorting.sort_rows(keyed)) == expected


def test_pairs_stay_together_and_the_seed_fixes_the_order(corpus, out):
    corpora = [(3, corpus(FIRST, "a")), (1, corpus(SECOND, "b"))]

    def mixed(seed):
        mix(corpora, out, seed)
        return list(read_parallel(*out))

    assert Counter(mixed(1)) == Counter(3 * FIRST + SECOND)
    assert mixed(1) == mixed(1) != mixed(2)
    assert 35 < sum(row in SECOND for row in mixed(1)[:200]) < 65


def test_fractions_of_a_copy_take_evenly_spaced_lines(corpus, out):
    report = mix([(0.1, corpus(SECOND, "b")), (1.5, corpus(FIRST, "a"))], out)
    assert Counter(read_parallel(*out)) == Counter(SECOND[9::10] + FIRST + FIRST[1::2])
    assert report.dropped.total() == 90


@pytest.mark.parametrize("copies", [0, -1, 1e9, float("nan")])
def test_impossible_copies_are_refused(corpus, out, copies):
    with pytest.raises(InputError, match="copies must be above 0"):
        mix([(copies, corpus(FIRST))], out)


def test_the_command_prints_monolingual_text(morphmt, corpus):
    first, second = corpus([("a", "b")])
    printed = morphmt("mix", "--add", 2, first, "--add", 1, second).stdout
    assert sorted(printed.split()) == ["a", "a", "b"]
    assert "number of copies" in morphmt("mix", "--add", first, fails=True).stderr
