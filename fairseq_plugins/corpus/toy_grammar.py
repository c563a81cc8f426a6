"""Clauses and sentences of the toy grammar. The English decides the Czech."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from fairseq_plugins.corpus import toy_lexicon as lexicon
from fairseq_plugins.corpus.toy_lexicon import BEINGS, COPULA, PLACES, THINGS, Agreement, Noun, Verb
from fairseq_plugins.corpus.toy_phrases import (
    Phrase,
    adjective_words,
    adjectives_of,
    conjoin,
    coordination,
    introduce,
    name_phrase,
    noun_phrase,
    prepositional_phrase,
    pronoun_phrase,
)
from fairseq_plugins.corpus.toy_trees import Word, attach, root_of, uninflected

MIN_WORDS, MAX_WORDS = 3, 12

Pair = tuple[list[Word], list[Word]]

_PREPOSITIONS_OF_FRAME = {
    "place": lexicon.PLACE_PREPOSITIONS,
    "path": lexicon.PATH_PREPOSITIONS,
    "setting": lexicon.SETTING_PREPOSITIONS,
}


@dataclass(frozen=True)
class _Predicate:
    verb: Verb
    agreement: Agreement
    tense: str
    negated: bool


def draw_sentence(random: Random) -> Pair:
    """An English sentence and its Czech translation, as dependency trees."""
    while True:
        english, czech = _clause(random)
        if random.random() < 0.15:
            second_english, second_czech = _clause(random)
            english = conjoin(english, _comma_and("but"), second_english)
            czech = conjoin(czech, _comma_and("ale"), second_czech)
        if MIN_WORDS <= sum(word.tag != "PUNCT" for word in english) <= MAX_WORDS:
            break
    for words in (english, czech):
        words[0].form = words[0].form.capitalize()
        words.append(uninflected(".", "PUNCT").under(root_of(words), "punct"))
    return english, czech


def _comma_and(conjunction: str) -> list[Word]:
    return [uninflected(",", "PUNCT"), uninflected(conjunction, "CCONJ")]


def _clause(random: Random) -> Pair:
    verb = COPULA if random.random() < 0.2 else random.choice(lexicon.VERBS)
    nouns = random.choice((BEINGS, THINGS, PLACES)) if verb is COPULA else BEINGS
    subject = _subject(random, nouns)
    tense = random.choice(("Pres", "Pres", "Past", "Past", "Fut"))
    predicate = _Predicate(verb, subject.agreement, tense, negated=random.random() < 0.2)
    english_verbs = _english_verbs(predicate)
    czech_verbs, clitics = _czech_verbs(predicate)
    if verb is COPULA:
        quality, complements = _quality(random, nouns, subject.agreement)
        english_verbs.append(quality[0])
        czech_verbs.append(quality[1])
    else:
        complements = _complements(random, verb.frame, subject.agreement)
    english_head, czech_head = english_verbs[-1], czech_verbs[-1]
    _attach_auxiliaries(english_verbs[:-1], english_head, verb)
    _attach_auxiliaries(czech_verbs[:-1] + clitics, czech_head, verb)

    english = [*attach(subject.english, english_head, "nsubj"), *english_verbs]
    constituents = [attach(subject.czech, czech_head, "nsubj"), *([word] for word in czech_verbs)]
    for phrase, english_relation, czech_relation in complements:
        english += attach(phrase.english, english_head, english_relation)
        attach(phrase.czech, czech_head, czech_relation)
        if phrase.czech[0].tag == "PRON":
            clitics += phrase.czech
        else:
            constituents.append(phrase.czech)
    if verb is not COPULA and random.random() < 0.12:
        english_time, czech_time = lexicon.TIME_ADVERBS[tense]
        time = uninflected(english_time, "NOUN", Number="Sing")
        english.append(time.under(english_head, "obl:unmarked"))
        constituents.insert(0, [uninflected(czech_time, "ADV").under(czech_head, "advmod")])
    # Czech clitics come second in their clause.
    first, *others = filter(None, constituents)
    return english, [*first, *clitics, *(word for words in others for word in words)]


def _subject(random: Random, nouns: Sequence[Noun]) -> Phrase:
    choice = random.random()
    if nouns is not BEINGS or choice < 0.58:
        return noun_phrase(random, nouns, "Nom")
    if choice < 0.85:
        return pronoun_phrase(random.choice(lexicon.PRONOUNS), "Nom")
    if choice < 0.92:
        return name_phrase(random)
    return coordination(lambda: _one_being(random))


def _one_being(random: Random) -> Phrase:
    if random.random() < 0.2:
        return name_phrase(random)
    return noun_phrase(random, BEINGS, "Nom", plural=False)


def _quality(
    random: Random, nouns: Sequence[Noun], subject: Agreement
) -> tuple[tuple[Word, Word], list[tuple[Phrase, str, str]]]:
    """The adjective after the copula, and what a comparative compares with."""
    comparative = random.random() < 0.5
    words = adjective_words(random.choice(adjectives_of(nouns)), "Nom", subject, comparative)
    if not comparative:
        return words, []
    other = _one_being(random) if nouns is BEINGS else noun_phrase(random, nouns, "Nom")
    than = introduce(other, uninflected("than", "ADP"), uninflected("než", "SCONJ"))
    return words, [(than, "obl", "advcl")]


def _complements(random: Random, frame: str, subject: Agreement) -> list[tuple[Phrase, str, str]]:
    """Phrases after the verb, each with its English and its Czech relation."""
    if frame in _PREPOSITIONS_OF_FRAME:
        if frame != "path" and random.random() < 0.15:
            return []
        preposition = random.choice(_PREPOSITIONS_OF_FRAME[frame])
        if preposition is lexicon.WITH:
            phrase = _being(random, preposition.case, subject)
        else:
            phrase = noun_phrase(random, preposition.nouns, preposition.case)
        return [(prepositional_phrase(preposition, phrase), "obl", "obl")]
    if frame == "dative":
        return [(_being(random, "Dat", subject), "obj", "obl:arg")]
    if frame == "transfer":
        recipient = introduce(_being(random, "Dat", subject), uninflected("to", "ADP"), None)
        gift = noun_phrase(random, THINGS, "Acc")
        return [(gift, "obj", "obj"), (recipient, "obl", "obl:arg")]
    if frame == "object" and random.random() < 0.7:
        return [(_being(random, "Acc", subject), "obj", "obj")]
    nouns = THINGS if frame == "thing" else PLACES
    if random.random() < 0.15:
        pair = coordination(lambda: noun_phrase(random, nouns, "Acc", plural=False))
        return [(pair, "obj", "obj")]
    return [(noun_phrase(random, nouns, "Acc"), "obj", "obj")]


def _being(random: Random, case: str, subject: Agreement) -> Phrase:
    pronoun = random.choice(lexicon.PRONOUNS)
    would_be_reflexive = pronoun.agreement.person == subject.person != 3
    if would_be_reflexive or random.random() < 0.7:
        return noun_phrase(random, BEINGS, case)
    return pronoun_phrase(pronoun, case)


def _attach_auxiliaries(words: Sequence[Word], head: Word, verb: Verb) -> None:
    copula = next((word for word in words if word.lemma in ("be", "být")), None)
    for word in words:
        relation = "advmod" if word.tag == "PART" else "aux"
        word.under(head, "cop" if verb is COPULA and word is copula else relation)


def _english_verbs(predicate: _Predicate) -> list[Word]:
    agreement, tense = predicate.agreement, predicate.tense
    forms = predicate.verb.english.split()
    is_copula = predicate.verb is COPULA
    tag = "AUX" if is_copula else "VERB"
    negation = [uninflected("not", "PART", Polarity="Neg")] if predicate.negated else []
    infinitive = uninflected(forms[0], tag, VerbForm="Inf")
    if tense == "Fut":
        return [uninflected("will", "AUX", VerbForm="Fin"), *negation, infinitive]
    features = {"Mood": "Ind", "Tense": tense, "VerbForm": "Fin", **_personal_features(agreement)}
    if is_copula:
        paradigm = "was were was were were were" if tense == "Past" else "am are is are are are"
        return [Word(lexicon.personal_form(paradigm, agreement), "be", tag, features), *negation]
    index = 2 if tense == "Past" else int(agreement.person == 3 and not agreement.plural)
    if negation:
        return [Word(("do", "does", "did")[index], "do", "AUX", features), *negation, infinitive]
    return [Word(forms[index], forms[0], tag, features)]


def _czech_verbs(predicate: _Predicate) -> tuple[list[Word], list[Word]]:
    """The verbs in their order, and the auxiliary of the past, which is a clitic."""
    verb, agreement = predicate.verb, predicate.agreement
    tag = "AUX" if verb is COPULA else "VERB"

    def inflected(form: str, lemma: str, tag: str, negated: bool, **features: str) -> Word:
        if negated:
            form = "není" if form == "je" else f"ne{form}"
        polarity = "Neg" if negated else "Pos"
        return Word(form, lemma, tag, {**features, "Polarity": polarity, "Voice": "Act"})

    finite = {"Mood": "Ind", "VerbForm": "Fin", **_personal_features(agreement)}
    negated = predicate.negated
    if predicate.tense == "Pres":
        form = verb.present_form(agreement)
        return [inflected(form, verb.lemma, tag, negated, Tense="Pres", **finite)], []
    if predicate.tense == "Fut":
        form = lexicon.personal_form(lexicon.FUTURE, agreement)
        future = inflected(form, "být", "AUX", negated, Tense="Fut", **finite)
        infinitive = uninflected(verb.lemma, tag, Polarity="Pos", VerbForm="Inf")
        return [future] if verb is COPULA else [future, infinitive], []
    past = {"Tense": "Past", "VerbForm": "Part", "Number": agreement.number}
    past |= lexicon.GENDER_FEATURES[agreement.gender]
    participle = inflected(verb.past_form(agreement), verb.lemma, tag, negated, **past)
    auxiliary = inflected(
        COPULA.present_form(agreement), "být", "AUX", False, Tense="Pres", **finite
    )
    return [participle], [auxiliary] if agreement.person < 3 else []


def _personal_features(agreement: Agreement) -> dict[str, str]:
    return {"Number": agreement.number, "Person": str(agreement.person)}
