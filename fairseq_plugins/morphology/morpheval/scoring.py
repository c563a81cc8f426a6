"""Judging systems' translations of a suite."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from unicodedata import normalize

import numpy as np

from fairseq_plugins.evaluation.contrasts import Column, ContrastScores, ContrastTable, Example
from fairseq_plugins.evaluation.outputs import Outputs
from fairseq_plugins.morphology.morpheval.measures import LANGUAGES, TABLES, Measure
from fairseq_plugins.morphology.morpheval.readings import Trial, analyse_texts
from fairseq_plugins.morphology.morpheval.suite import Group, source_lines
from fairseq_plugins.morphology.morpheval.wmt18 import understands
from fairseq_plugins.morphology.tagger import Tagger
from fairseq_plugins.text.errors import InputError, check_choice
from fairseq_plugins.text.languages import base_language
from fairseq_plugins.text.lines import display_name, read_lines

MAX_CHARACTERS = 5000  # The tests compare pairs of words.

_MEASURES = [measure for table in TABLES for measure in table.measures]
_FEATURES = list(dict.fromkeys(measure.feature for measure in _MEASURES))


@dataclass(frozen=True)
class Verdicts:
    """For each measure's name, its groups' places in the suite, and scores[system, group]."""

    suite: Sequence[Group]
    outputs: Outputs
    lang: str
    places: Mapping[str, Sequence[int]]
    scores: Mapping[str, np.ndarray]
    notes: list[str]

    def tables(self) -> ContrastScores:
        translations = [_by_group(self.suite, system.lines) for system in self.outputs.systems]
        tables = []
        for table in TABLES:
            columns = []
            for each in (each for each in table.measures if each.name in self.scores):
                scores = self.scores[each.name] * (1 if table.is_entropy else 100)
                # The group that sets the systems furthest apart; among those, the hardest.
                difficulty = scores.sum(0) * (1 if table.is_entropy else -1)
                shown = np.lexsort((-difficulty, -np.ptp(scores, axis=0)))[0]
                place = self.places[each.name][shown]
                lines = [system[place] for system in translations]
                example = Example(self.suite[place].sentences, lines, scores[:, shown].tolist())
                means, groups = scores.mean(1).tolist(), scores.shape[1]
                columns.append(Column(each.name, each.heading, each.label, groups, means, example))
            if columns:
                tables.append(ContrastTable(table.name, table.title, table.is_entropy, columns))
        return ContrastScores(self.lang, self.outputs.names, tables, self.notes)

    def lines(self) -> Iterator[str]:
        """Tab-separated: a row for each measure and group, and a column for each system."""
        yield "\t".join(["measure", "group", *self.outputs.names])
        for name, scores in self.scores.items():
            for place, row in zip(self.places[name], scores.T, strict=True):
                yield "\t".join([name, self.suite[place].name, *(f"{x:.3g}" for x in row)])


def judge(
    suite: Sequence[Group],
    outputs: Outputs,
    lang: str,
    *,
    tagger: Tagger | None = None,
    analyses: Sequence[str | Path] = (),
    dictionaries: Sequence[str | Path] = (),
    names: Mapping[str, str] | None = None,
) -> Verdicts:
    """`analyses` are CoNLL-U files, one for each system, in place of a tagger.

    `names` gives the Finnish for English names; WMT18's `named_entities` needs it.
    """
    check_choice("language", lang := base_language(lang), LANGUAGES)
    _check(suite, outputs)
    if analyses and len(analyses) != len(outputs.systems):
        raise InputError(
            f"give one file of analyses for each system, not {len(analyses)} "
            f"for {len(outputs.systems)}"
        )
    measures, notes = _applicable(suite, lang, names is not None)
    if not (analyses or tagger or lang == "fi"):
        raise InputError("give a tagger (--tagger) or ready CoNLL-U (--analyses)")
    places = {
        each.name: [place for place, group in enumerate(suite) if group.feature == each.feature]
        for each in measures
    }
    rows: dict[str, list[list[float]]] = {each.name: [] for each in measures}
    texts = [system.lines for system in outputs.systems]
    for translations in analyse_texts(texts, lang, tagger, analyses, dictionaries):
        trials = [
            Trial(members, lang, group.arguments, names or {})
            for group, members in zip(suite, _by_group(suite, translations), strict=True)
        ]
        for each in measures:
            rows[each.name].append([each.check(trials[place]) for place in places[each.name]])
    scores = {name: np.array(row, dtype=float) for name, row in rows.items()}
    return Verdicts(suite, outputs, lang, places, scores, notes)


def read_names(path: str | Path) -> dict[str, str]:
    names = {}
    for number, line in enumerate(read_lines(path), 1):
        pair = [name.strip() for name in normalize("NFC", line).strip().lower().split("\t")]
        if len(pair) == 2:
            names[pair[0]] = pair[1]
        elif line.strip():
            raise InputError(
                f"{display_name(path)}, line {number}: "
                "expected an English name, a tab and its Finnish"
            )
    return names


def _by_group[T](suite: Sequence[Group], items: Sequence[T]) -> list[list[T]]:
    remaining = iter(items)
    return [[*islice(remaining, len(group.sentences))] for group in suite]


def _check(suite: Sequence[Group], outputs: Outputs) -> None:
    if (expected := len(source_lines(suite))) != outputs.sentence_count:
        raise InputError(
            f"line counts differ: the suite has {expected} sentences, "
            f"{outputs.systems[0].origin} has {outputs.sentence_count}"
        )
    for system in outputs.systems:
        for number, line in enumerate(system.lines, 1):
            if len(line) > MAX_CHARACTERS:
                raise InputError(
                    f"{system.origin}, line {number}: longer than {MAX_CHARACTERS:,} characters, "
                    "so not the translation of one short sentence"
                )
    for group in suite:
        if group.feature not in _FEATURES:
            raise InputError(
                f"{group.origin}: unknown feature {group.feature!r}; "
                f"the known ones are {', '.join(_FEATURES)}"
            )
        if not understands(group.feature, group.arguments):
            raise InputError(f"{group.origin}: {group.name} does not name words that can be judged")


def _applicable(
    suite: Sequence[Group], lang: str, has_names: bool
) -> tuple[list[Measure], list[str]]:
    """The measures to take, and what to say of the others that the suite has groups for."""
    features = {group.feature for group in suite}
    present = [each for each in _MEASURES if each.feature in features]
    measures = [each for each in present if lang in each.languages]
    foreign = [each.name for each in present if lang not in each.languages]
    notes = [f"Not tested in {lang}: {', '.join(foreign)}."] if foreign else []
    if not has_names and any(each.name == "named_entities" for each in measures):
        measures = [each for each in measures if each.name != "named_entities"]
        notes.append("Not tested without a list of names (--names): named_entities.")
    if not measures:
        raise InputError(f"nothing in the suite can be scored. {' '.join(notes)}")
    return measures, notes
