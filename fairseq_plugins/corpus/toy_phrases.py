"""Noun phrases of the toy grammar, drawn in English and Czech at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from fairseq_plugins.corpus import toy_lexicon as lexicon
from fairseq_plugins.corpus.toy_lexicon import Adjective, Agreement, Noun, Preposition, Pronoun
from fairseq_plugins.corpus.toy_trees import Word, attach, root_of, uninflected


@dataclass
class Phrase:
    english: list[Word]
    czech: list[Word]
    agreement: Agreement


def noun_phrase(
    random: Random, nouns: Sequence[Noun], case: str, plural: bool | None = None
) -> Phrase:
    noun = random.choice(nouns)
    agreement = Agreement(noun.gender, random.random() < 0.35 if plural is None else plural)
    forms = noun.english.split()
    english = [Word(forms[agreement.plural], forms[0], "NOUN", {"Number": agreement.number})]
    lemma, form = noun.form("Nom", plural=False), noun.form(case, agreement.plural)
    czech = [Word(form, lemma, "NOUN", _nominal_features(case, agreement))]
    if random.random() < 0.4:
        adjective = random.choice(adjectives_of(nouns))
        modifiers = adjective_words(adjective, case, agreement, comparative=random.random() < 0.15)
        for words, modifier in zip((english, czech), modifiers, strict=True):
            words.insert(0, modifier.under(words[0], "amod"))
    if agreement.plural or random.random() < 0.75:
        article = uninflected("the", "DET", Definite="Def", PronType="Art")
    else:
        form = "an" if english[0].form[0] in "aeiou" else "a"
        article = Word(form, "a", "DET", {"Definite": "Ind", "PronType": "Art"})
    return Phrase([article.under(english[-1], "det"), *english], czech, agreement)


def adjectives_of(nouns: Sequence[Noun]) -> Sequence[Adjective]:
    return lexicon.ADJECTIVES_OF_BEINGS if nouns is lexicon.BEINGS else lexicon.ADJECTIVES_OF_THINGS


def adjective_words(
    adjective: Adjective, case: str, agreement: Agreement, comparative: bool
) -> tuple[Word, Word]:
    degree = {"Degree": "Cmp" if comparative else "Pos"}
    english = adjective.english_comparative if comparative else adjective.english
    features = {**_nominal_features(case, agreement), **degree, "Polarity": "Pos"}
    return (
        Word(english, adjective.english, "ADJ", degree),
        Word(adjective.form(case, agreement, comparative), adjective.lemma, "ADJ", features),
    )


def name_phrase(random: Random) -> Phrase:
    """Always nominative, so that the name can be copied."""
    name = "".join(random.choice(part) for part in lexicon.NAME_PARTS)
    agreement = Agreement("F" if name.endswith("a") else "M", plural=False)
    english = uninflected(name, "PROPN", Number="Sing")
    czech = uninflected(name, "PROPN", **_nominal_features("Nom", agreement))
    return Phrase([english], [czech], agreement)


def pronoun_phrase(pronoun: Pronoun, case: str) -> Phrase:
    """Czech drops a subject pronoun."""
    agreement = pronoun.agreement
    features = {"Number": agreement.number, "Person": str(agreement.person), "PronType": "Prs"}
    if agreement.person == 3 and not agreement.plural:
        features["Gender"] = lexicon.GENDER_FEATURES[agreement.gender]["Gender"]
    subject_form, object_form = pronoun.english.split()
    if case == "Nom":
        return Phrase([uninflected(subject_form, "PRON", Case="Nom", **features)], [], agreement)
    english = Word(object_form, subject_form, "PRON", {**features, "Case": "Acc"})
    czech = Word(pronoun.form(case), pronoun.lemma, "PRON", {**features, "Case": case})
    return Phrase([english], [czech], agreement)


def coordination(draw_singular: Callable[[], Phrase]) -> Phrase:
    first, second = draw_singular(), draw_singular()
    while root_of(second.english).lemma == root_of(first.english).lemma:
        second = draw_singular()
    # One masculine animate makes the pair so. Any other pair agrees as feminines do.
    gender = "M" if "M" in (first.agreement.gender, second.agreement.gender) else "F"
    return Phrase(
        conjoin(first.english, [uninflected("and", "CCONJ")], second.english),
        conjoin(first.czech, [uninflected("a", "CCONJ")], second.czech),
        Agreement(gender, plural=True),
    )


def conjoin(first: list[Word], links: list[Word], second: list[Word]) -> list[Word]:
    for link in links:
        link.under(root_of(second), "punct" if link.tag == "PUNCT" else "cc")
    return [*first, *links, *attach(second, root_of(first), "conj")]


def prepositional_phrase(preposition: Preposition, phrase: Phrase) -> Phrase:
    english = uninflected(preposition.english, "ADP")
    form = preposition.form(phrase.czech[0].form)
    features = {"AdpType": "Prep" if form == preposition.lemma else "Voc", "Case": preposition.case}
    return introduce(phrase, english, Word(form, preposition.lemma, "ADP", features))


def introduce(phrase: Phrase, english: Word, czech: Word | None) -> Phrase:
    """Put a function word before a phrase; Czech may have a case in its place."""
    czech_words = phrase.czech
    if czech:
        relation = "case" if czech.tag == "ADP" else "mark"
        czech_words = [czech.under(root_of(czech_words), relation), *czech_words]
    english_words = [english.under(root_of(phrase.english), "case"), *phrase.english]
    return Phrase(english_words, czech_words, phrase.agreement)


def _nominal_features(case: str, agreement: Agreement) -> dict[str, str]:
    return {"Case": case, "Number": agreement.number, **lexicon.GENDER_FEATURES[agreement.gender]}
