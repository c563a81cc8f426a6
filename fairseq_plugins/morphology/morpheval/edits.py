"""One edit for each feature. It yields the ways to vary a sentence, each a list of variants.

Parsers err, so an edit asks more of a sentence than grammar does, and passes over the doubtful.
"""

from collections.abc import Callable, Iterator
from random import Random

from fairseq_plugins.morphology.morpheval.english import (
    ARTICLES,
    FINITE_TAGS,
    English,
    inflect,
    word_set,
)
from fairseq_plugins.morphology.morpheval.lexicon import (
    INTRANSITIVE,
    TRANSITIVE,
    Lexicon,
)
from fairseq_plugins.morphology.morpheval.suite import CONSISTENCY_GROUP_SIZE
from fairseq_plugins.morphology.morpheval.wordnet import (
    ANIMALS,
    ARTIFACTS,
    LOCATIONS,
    NATURAL_OBJECTS,
    PEOPLE,
)

Variants = Iterator[list[str]]
Edit = Callable[[English, Lexicon, Random], Variants]

_NEGATIVE = word_set("not no never nor neither nobody nothing none nowhere hardly cannot")
_ONLY_AFFIRMATIVE = word_set(
    "some someone somebody something somewhere several too also already still just both"
)
_TIME_WORDS = word_set("now today tonight tomorrow yesterday ago since last next soon")
_POSSESSIVES = word_set("my your his her its our their")
_FIRST_PERSON = word_set("i my myself we our")
_GENDERED = word_set("he him his himself she her hers herself")
_PLACES = word_set("in on at through around down across along by")
_COMPLEMENTS = ("obj", "iobj", "xcomp", "ccomp", "compound")
_MAX_SUBSTITUTES = 10
_CONCRETE = (ANIMALS, ARTIFACTS, LOCATIONS, NATURAL_OBJECTS, PEOPLE)
# The translations of each pair govern different cases in Czech and Latvian, as a rule.
_OTHER_PREPOSITION = {
    "with": "without",
    "without": "with",
    "before": "during",
    "during": "before",
    "behind": "near",
    "near": "behind",
    "beside": "behind",
    "under": "near",
}


def _affirmative_verb(sentence: English) -> int | None:
    """The finite verb, if no adverb would have to move when an auxiliary is added."""
    verb = sentence.finite_verb
    if verb is None or _NEGATIVE & {*sentence.forms} or "n't" in sentence.text.replace("’", "'"):
        return None
    after_auxiliary = sentence.upos(verb) == "AUX" and sentence.upos(verb + 1) == "ADV"
    return None if sentence.upos(verb - 1) in ("ADV", "PUNCT") or after_auxiliary else verb


def _present_verb(sentence: English) -> int | None:
    verb = _affirmative_verb(sentence)
    if verb is None or _TIME_WORDS & {*sentence.forms} or sentence.tags(verb, "VBD"):
        return None
    is_perfect = sentence.lemma(verb) == "have" and verb != sentence.root
    is_going_to = sentence.forms[verb + 1 : verb + 3] in (["going", "to"], ["about", "to"])
    is_emphatic = sentence.lemma(verb) == "do" and verb != sentence.root
    return None if is_perfect or is_going_to or is_emphatic else verb


def _past(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    if (verb := _present_verb(sentence)) is not None:
        lemma = sentence.lemma(verb)
        past = "were" if sentence.forms[verb] == "are" else inflect(lemma, "VBD")
        if past and past != lemma and lexicon.is_known(past):
            yield [sentence.replace({verb: past})]


def _future(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    if (verb := _present_verb(sentence)) is not None:
        lemma = sentence.lemma(verb)
        if lexicon.allows(lemma):
            yield [sentence.replace({verb: f"will {lemma}"})]


def _negation(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    verb = _affirmative_verb(sentence)
    if verb is None or _ONLY_AFFIRMATIVE & {*sentence.forms}:
        return
    lemma = sentence.lemma(verb)
    tags = sentence.tags(verb, *FINITE_TAGS)
    # `do` and `have` are auxiliaries only before a verb, whatever the parser says.
    helps_a_verb = verb != sentence.root and sentence.upos(sentence.root) == "VERB"
    if lemma == "be" or helps_a_verb:
        yield [sentence.replace({verb: f"{sentence.forms[verb]} not"})]
    elif sentence.upos(verb) == "VERB" and len(tags) == 1 and lexicon.allows(lemma):
        yield [sentence.replace({verb: f"{inflect('do', tags[0])} not {lemma}"})]


def _comparative(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    predicates = [
        index
        for index in sentence.plain_words("ADJ")
        if index - 1 in sentence.dependents(index, "cop") and sentence.form(index + 1) in (".", "!")
    ]
    for index in [*lexicon.descriptive_adjectives(sentence), *predicates]:
        comparative = inflect(sentence.forms[index], "JJR")
        is_free = not lexicon.is_in_set_phrase(sentence, index) and sentence.forms[0] != "what"
        if comparative and is_free and lexicon.is_known(comparative):
            yield [sentence.replace({index: comparative})]


def _concrete_nouns(sentence: English, lexicon: Lexicon) -> Iterator[int]:
    """Countable nouns for beings, things and places that end their phrase and are no compound."""
    for index in sentence.plain_words("NOUN"):
        lemma = sentence.lemma(index)
        sense = lexicon.usual_sense(lemma, "NOUN", among_all_uses=False)
        if (
            sense is not None
            and sense.category in _CONCRETE
            and lexicon.is_countable(lemma)
            and not {sentence.upos(index - 1), sentence.upos(index + 1)} & {"NOUN", "PROPN"}
            and sentence.form(index + 1) not in ("of", "'s", "’s")
            and not lexicon.is_in_set_phrase(sentence, index)
        ):
            yield index


def _noun_number(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    subjects = sentence.dependents(sentence.root, "nsubj")
    has_plural_subject = any("Number=Plur" in sentence.words[n].feats for n in subjects)
    for index in _concrete_nouns(sentence, lexicon):
        start = index - 1
        while sentence.upos(start) == "ADJ":
            start -= 1
        plural = inflect(sentence.forms[index], "NNS")
        is_owned = sentence.form(start) in _POSSESSIVES
        is_definite = sentence.form(start) == "the" or (
            is_owned and not lexicon.is_person(sentence.forms[index])  # Not `my mothers`.
        )
        # Nothing agrees with an object, unless a clause hangs on it or refers back to it.
        is_object = start > 0 and sentence.upos(start - 1) in ("VERB", "ADP")
        is_last = sentence.upos(index + 1) == "ADP" or sentence.form(index + 1) in (".", "!")
        is_free = is_object and is_last and not {"it", "its"} & {*sentence.forms[index:]}
        if is_free and plural and lexicon.is_known(plural):
            if is_definite:
                yield [sentence.replace({index: plural})]
            elif sentence.form(start) in ARTICLES and has_plural_subject:  # `Men wear a hat.`
                yield [sentence.replace({start: "", index: plural})]


def _object_pronouns(sentence: English, *forms: str) -> Iterator[int]:
    for index in sentence.plain_words("PRON"):
        form = sentence.forms[index]
        # Only what follows tells `saw her` from `saw her dog`.
        is_clear = form != "her" or sentence.upos(index + 1) in ("ADP", "DET", "PUNCT")
        is_object = sentence.upos(index - 1) in ("VERB", "ADP") and is_clear
        is_partitive = sentence.form(index - 1) in ("of", "among", "between")
        is_floated = sentence.form(index + 1) in ("all", "both", "each")
        if form in forms and is_object and not (is_partitive or is_floated):
            yield index


def _is_referred_to(sentence: English, index: int) -> bool:
    others = sentence.forms[:index] + sentence.forms[index + 1 :]
    same_person = {"him": {"he", "him", "his", "himself"}, "her": {"she", "her", "herself"}}
    return not same_person.get(sentence.forms[index], _FIRST_PERSON | {"me"}).isdisjoint(others)


def _pron_fem(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    for index in _object_pronouns(sentence, "him"):
        reads_as_possessive = sentence.upos(index + 1) in ("NOUN", "ADJ", "NUM")
        if not (reads_as_possessive or _is_referred_to(sentence, index)):
            yield [sentence.replace({index: "her"})]


def _pron_plur(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    for index in _object_pronouns(sentence, "him", "her", "me"):
        if not _is_referred_to(sentence, index):
            yield [sentence.replace({index: "us" if sentence.forms[index] == "me" else "them"})]


def _replaceable_pronouns(sentence: English) -> Iterator[int]:
    """`them` is left alone, since it may stand for things."""
    pronouns = _object_pronouns(sentence, "him", "her", "me")
    return (index for index in pronouns if not _is_referred_to(sentence, index))


def _pron2nouns(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    for index in _replaceable_pronouns(sentence):
        phrase = random.choice(lexicon.described_people or [""])
        if phrase and {*phrase.split()}.isdisjoint(sentence.forms):
            yield [sentence.replace({index: f"the {phrase}"})]


def _pron2coord(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    for index in _replaceable_pronouns(sentence):
        nouns = [noun for noun in lexicon.people if noun not in sentence.forms]
        if len(nouns) > 1 and sentence.form(index + 1) not in ("and", "or"):
            yield [sentence.replace({index: "the {} and the {}".format(*random.sample(nouns, 2))})]


def _main_verb(sentence: English) -> tuple[int, str] | None:
    """The position and tag of a main verb in a simple tense or the progressive."""
    finite, verb = _affirmative_verb(sentence), sentence.root
    if finite is None or sentence.upos(verb) != "VERB" or sentence.lemma(verb) == "be":
        return None
    if finite == verb:
        tags = sentence.tags(verb, *FINITE_TAGS)
        return (verb, tags[0]) if len(tags) == 1 else None
    is_progressive = sentence.lemma(finite) == "be" and sentence.tags(verb, "VBG")
    return (verb, "VBG") if is_progressive and finite == verb - 1 else None


def _coordverb(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    if (found := _main_verb(sentence)) and lexicon.has_human_subject(sentence, found[0]):
        verb, tag = found
        lemmas = {word.lemma for word in sentence.words}
        added = [
            inflect(each, tag) for each in lexicon.verbs_that_stand_alone if each not in lemmas
        ]
        if known := [form for form in added if form and lexicon.allows(form)]:
            yield [sentence.replace({verb: f"{random.choice(known)} and {sentence.forms[verb]}"})]


def _preposition(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    for index in sentence.plain_words("ADP"):
        form, noun = sentence.forms[index], sentence.words[index].head - 1
        if form not in _OTHER_PREPOSITION or noun <= index or sentence.upos(noun) != "NOUN":
            continue
        lemma = sentence.lemma(noun)
        sense = lexicon.wordnet.first_sense(lemma, "NOUN")
        if sense is None or sentence.upos(index - 1) in ("ADV", "ADP", "ADJ"):
            continue
        if form in ("with", "without"):
            # Something that one has or lacks, not what a verb asks for, as in `filled with`.
            is_bare = not sentence.dependents(noun, "nummod", "conj", "acl")
            is_indefinite = sentence.form(index + 1) in ARTICLES and sense.category == ARTIFACTS
            fits = is_bare and is_indefinite and sentence.upos(index - 1) == "NOUN"
        elif form in ("before", "during"):
            kinds = ("time_period", "event", "meal", "meeting")
            fits = any(lexicon.wordnet.is_kind_of(sense, kind) for kind in kinds)
        else:
            fits = sense.category in (ANIMALS, ARTIFACTS, PEOPLE)
        if fits:
            yield [sentence.replace({index: _OTHER_PREPOSITION[form]})]


def _substituted(sentence: English, index: int, forms: list[str]) -> Variants:
    """There may be more variants than a group holds, for a language model to choose from."""
    forms = [form for form in forms if form not in sentence.forms][:_MAX_SUBSTITUTES]
    if len(forms) >= CONSISTENCY_GROUP_SIZE - 1:
        yield [sentence.replace({index: form}) for form in forms]


def _syns_noun(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    for index in _concrete_nouns(sentence, lexicon):
        lemma, tags = sentence.lemma(index), sentence.tags(index, "NN", "NNS")
        if tags and not (lexicon.is_person(lemma) and _GENDERED & {*sentence.forms}):
            yield from _substituted(sentence, index, lexicon.substitutes(lemma, "NOUN", tags[0]))


def _syns_adj(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    for index in lexicon.descriptive_adjectives(sentence):
        if not lexicon.is_in_set_phrase(sentence, index):
            forms = lexicon.substitutes(sentence.forms[index], "ADJ", "JJ")
            yield from _substituted(sentence, index, forms)


def _syns_verb(sentence: English, lexicon: Lexicon, random: Random) -> Variants:
    if found := _main_verb(sentence):
        verb, tag = found
        # WordNet lists `walk in` and `sit on`, but before a noun they only say where.
        says_where = sentence.form(verb + 1) in _PLACES and sentence.relation(verb + 1) == "case"
        if lexicon.is_in_set_phrase(sentence, verb) and not says_where:
            return
        complements = [*map(sentence.relation, sentence.dependents(verb, *_COMPLEMENTS))]
        is_intransitive = not complements and sentence.upos(verb + 1) in ("ADP", "ADV", "PUNCT")
        if is_intransitive or (complements == ["obj"] and sentence.upos(verb + 1) != "ADP"):
            frames = TRANSITIVE if complements else INTRANSITIVE
            forms = lexicon.substitutes(sentence.lemma(verb), "VERB", tag, frames)
            yield from _substituted(sentence, verb, forms)


EDITS: dict[str, Edit] = {
    "past": _past,
    "future": _future,
    "pron_fem": _pron_fem,
    "pron_plur": _pron_plur,
    "noun_number": _noun_number,
    "comparative": _comparative,
    "negation": _negation,
    "coordverb": _coordverb,
    "pron2coord": _pron2coord,
    "pron2nouns": _pron2nouns,
    "preposition": _preposition,
    "syns_noun": _syns_noun,
    "syns_adj": _syns_adj,
    "syns_verb": _syns_verb,
}
