"""Making a tagger's analyses of a whole corpus consistent, and free of loss.

A small tagger reads one form in many ways. Each way would be another sequence of symbols, among
which a model divides its probability, and a wrong tag can give two forms the same symbols.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from os.path import commonprefix

from fairseq_plugins.morphology.conllu import Word
from fairseq_plugins.morphology.dictionary import Analysis
from fairseq_plugins.morphology.tags import (
    NULL_TAG,
    closest,
    make_tag,
    part_of_speech,
    union,
    without_gender,
)

Readings = dict[str, Counter[Analysis]]  # How often each form is read in each way.
Lexeme = tuple[str, str]  # A lemma and its part of speech.

_MIN_TAG_COUNT = 5
_MIN_HOMOGRAPH_COUNT = 10
_MIN_HOMOGRAPH_SHARE = 0.25
_MIN_READING_SHARE = 0.1
_MIN_RULE_FORMS = 3
_MIN_STEM = 2
_SAME_FORM_SHARE = 0.8
_MIN_COMPARED_LEMMAS = 2


def raw_analysis(form: str, word: Word) -> Analysis:
    """The tagger's reading of `word`, for its truecased `form`."""
    tag = make_tag(word.upos, word.feats)
    if tag == NULL_TAG or not any(map(str.isalpha, form)):
        return Analysis(form, NULL_TAG)
    lemma = "␣".join(word.lemma.split()) or form
    if form[0].isupper() != lemma[0].isupper():
        lemma = (lemma[0].title() if form[0].isupper() else lemma[0].lower()) + lemma[1:]
    return Analysis(lemma, tag)


def consolidate(readings: Readings) -> Readings:
    """The readings that remain of each form. No two forms share one."""
    readings = _vote_on_lexemes(readings)
    readings = _join_strays(readings)
    readings = _merge_genders(readings)
    return _give_each_reading_one_form(_drop_rare(readings))


def nearest(proposed: Analysis, known: Iterable[Analysis]) -> Analysis:
    """Of a form's readings, most frequent first, the one that is most like the tagger's."""
    known = list(known)
    known = [analysis for analysis in known if _lexeme(analysis) == _lexeme(proposed)] or known
    tag = closest(proposed.tag, [analysis.tag for analysis in known])
    return next(analysis for analysis in known if analysis.tag == tag)


def _lexeme(analysis: Analysis) -> Lexeme:
    return analysis.lemma, part_of_speech(analysis.tag)


def _shares(counts: Counter[Analysis]) -> dict[Lexeme, float]:
    shares: dict[Lexeme, float] = defaultdict(float)
    total = counts.total()
    for analysis, count in counts.items():
        shares[_lexeme(analysis)] += count / total
    return shares


def _support(readings: Readings) -> dict[Lexeme, float]:
    """How many forms each lexeme has. A form that is read in several ways is divided."""
    support: dict[Lexeme, float] = defaultdict(float)
    for counts in readings.values():
        for lexeme, share in _shares(counts).items():
            support[lexeme] += share
    return support


def _vote_on_lexemes(readings: Readings) -> Readings:
    """A form keeps its usual lexeme, and a frequent second one that other forms bear out."""
    support = _support(readings)
    voted = {}
    for form, counts in readings.items():
        shares = _shares(counts)
        others = {lexeme: support[lexeme] - share for lexeme, share in shares.items()}
        best = max(shares, key=lambda lexeme: shares[lexeme] * (1 + min(others[lexeme], 2)))
        least = max(_MIN_HOMOGRAPH_SHARE, _MIN_HOMOGRAPH_COUNT / counts.total())
        kept = {
            lexeme
            for lexeme, share in shares.items()
            if lexeme == best or (share >= least and (others[lexeme] >= 1 or lexeme[1] == NULL_TAG))
        }
        voted[form] = _only(counts, [analysis for analysis in counts if _lexeme(analysis) in kept])
    return voted


def _join_strays(readings: Readings) -> Readings:
    """Move a form that is alone in its lexeme to one that a common change of ending leads to."""
    support = _support(readings)
    rules: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for form, counts in readings.items():
        lemma, tag = counts.most_common(1)[0][0]
        if support[lemma, part_of_speech(tag)] > 1:
            stem = len(commonprefix([form, lemma]))
            rules[part_of_speech(tag), form[stem:]][lemma[stem:]] += 1
    longest = max((len(ending) for _, ending in rules), default=0)
    joined = dict(readings)
    for form, counts in readings.items():
        own = lemma, upos = _lexeme(counts.most_common(1)[0][0])
        if upos == NULL_TAG or support[own] > 1:
            continue
        scores = {
            other: forms * support[other, upos]
            for stem in range(max(len(form) - longest, _MIN_STEM), len(form) + 1)
            for ending, forms in rules.get((upos, form[stem:]), {}).items()
            if forms >= _MIN_RULE_FORMS
            and support.get((other := form[:stem] + ending, upos), 0) > 1
        }
        if scores:
            best = max(scores, key=scores.__getitem__)
            joined[form] = _renamed(
                counts, {a: Analysis(best, a.tag) for a in counts if _lexeme(a) == own}
            )
    return joined


def _merge_genders(readings: Readings) -> Readings:
    """Join tags that differ in gender or animacy and yet give the same forms."""
    forms_of: dict[str, dict[str, str]] = defaultdict(dict)
    for analysis, form in _owners(readings).items():
        forms_of[analysis.tag][analysis.lemma] = form
    groups: dict[str, list[list[str]]] = defaultdict(list)
    for tag in sorted(forms_of, key=lambda tag: -len(forms_of[tag])):
        for group in groups[without_gender(tag)]:
            ours, theirs = forms_of[tag], forms_of[group[0]]
            same = [ours[lemma] == theirs[lemma] for lemma in ours if lemma in theirs]
            if len(same) >= _MIN_COMPARED_LEMMAS and sum(same) >= _SAME_FORM_SHARE * len(same):
                group.append(tag)
                break
        else:
            groups[without_gender(tag)].append([tag])
    merged = {tag: union(group) for each in groups.values() for group in each for tag in group}
    return {
        form: _renamed(counts, {a: Analysis(a.lemma, merged[a.tag]) for a in counts})
        for form, counts in readings.items()
    }


def _drop_rare(readings: Readings) -> Readings:
    """Readings that are rare for their form, and tags that are too rare to be learnt."""
    tag_counts: Counter[str] = Counter()
    for counts in readings.values():
        for analysis, count in counts.items():
            tag_counts[analysis.tag] += count
    remaining = {}
    for form, counts in readings.items():
        least = _MIN_READING_SHARE * max(counts.values())
        kept = [a for a in counts if counts[a] >= least and tag_counts[a.tag] >= _MIN_TAG_COUNT]
        remaining[form] = _only(counts, kept or [Analysis(form, NULL_TAG)])
    return remaining


def _give_each_reading_one_form(readings: Readings) -> Readings:
    """A reading goes to its most frequent form. One left without any becomes its own lemma."""
    owners = _owners(readings)
    remaining = {}
    for form, counts in readings.items():
        kept = [analysis for analysis in counts if owners[analysis] == form]
        if not kept:
            alone = Analysis(form, counts.most_common(1)[0][0].tag)
            kept = [alone if owners.setdefault(alone, form) == form else Analysis(form, NULL_TAG)]
        remaining[form] = _only(counts, kept)
    return remaining


def _owners(readings: Readings) -> dict[Analysis, str]:
    owners: dict[Analysis, str] = {}
    for form, counts in readings.items():
        for analysis, count in counts.items():
            if analysis not in owners or count > readings[owners[analysis]][analysis]:
                owners[analysis] = form
    return owners


def _only(counts: Counter[Analysis], kept: list[Analysis]) -> Counter[Analysis]:
    """Each dropped reading counts for the nearest of those that are kept."""
    kept = sorted(kept, key=lambda analysis: -counts[analysis])
    return _renamed(counts, {a: nearest(a, kept) for a in counts if a not in kept})


def _renamed(counts: Counter[Analysis], names: Mapping[Analysis, Analysis]) -> Counter[Analysis]:
    renamed: Counter[Analysis] = Counter()
    for analysis, count in counts.items():
        renamed[names.get(analysis, analysis)] += count
    return renamed
