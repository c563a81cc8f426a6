"""The default method on real submissions."""

import pytest
import regex
import sacrebleu

from fairseq_plugins.combination.combine import Combiner, tune_combination
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.text.lines import read_lines

SYSTEMS = ["Claude-3.5", "GPT-4", "ONLINE-W", "Unbabel-Tower70B", "CUNI-MH", "Gemini-1.5-Pro"]
# Case 52: what splicing by words made of these lines.
BROKEN = {
    418: "oko už nějakou dobu divné",
    837: "být schopen ji musím vidět",
    852: r"aby [^,.]*zahlédnout",
    879: r"Nad ženou [^.]*ta, která",
    982: "já budu vzdorovitě stavět",
}


def rows_of(folder, systems, lang):
    return list(
        zip(*(read_lines(folder / f"systems/{name}.{lang}") for name in systems), strict=True)
    )


@pytest.fixture(scope="module")
def czech(shared_data):
    """The rows and references, and the combination under weights from every fourth line."""
    folder = shared_data / "wmt24-en-cs"
    rows, references = rows_of(folder, SYSTEMS, "cs"), list(read_lines(folder / "reference.cs"))
    weights = tune_combination(Pool(rows[::4], SYSTEMS, "cs"), [[own] for own in references[::4]])
    return rows, references, list(Combiner.make(Pool(rows, SYSTEMS, "cs"), weights).translations())


def test_the_combination_beats_the_best_system_on_unseen_lines(czech):
    rows, references, lines = ([own for i, own in enumerate(part) if i % 4] for part in czech)
    best = [row[SYSTEMS.index("ONLINE-W")] for row in rows]
    for score, gain in ((sacrebleu.corpus_bleu, 1.5), (sacrebleu.corpus_chrf, 1.0)):
        assert score(lines, [references]).score > score(best, [references]).score + gain


@pytest.mark.parametrize("number", BROKEN)
def test_known_errors_of_word_splices_are_not_made(czech, number):
    rows, _, lines = czech
    inputs = [regex.findall(BROKEN[number], line) for line in rows[number - 1]]
    assert regex.findall(BROKEN[number], lines[number - 1]) in [[], *inputs]


def test_chinese_gains_no_spaces(shared_data, caplog):
    """Case 55."""
    systems = ["GPT-4", "ONLINE-B", "ONLINE-W", "Claude-3.5"]
    rows = rows_of(shared_data / "wmt24-en-zh", systems, "zh")[::5]
    lines = list(Combiner.make(Pool(rows, systems, "zh")).translations())
    assert sum(line not in row for line, row in zip(lines, rows, strict=True)) > 50
    for line, row in zip(lines, rows, strict=True):
        for spaced in regex.findall(r"\w ++[^\s\"“”]|[^\s\"“”] ++\w", line, overlapped=True):
            assert any(spaced in own for own in row)
    assert not caplog.records
