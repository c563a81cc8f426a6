"""Voikko's readings of a Finnish word, in the terms of Universal Dependencies."""

from collections.abc import Iterator

from fairseq_plugins.morphology.conllu import EMPTY, Word
from fairseq_plugins.text.voikko import analyse, parts_of

_UPOS = {
    "nimisana": "NOUN",
    "lyhenne": "NOUN",
    "laatusana": "ADJ",
    "nimisana_laatusana": "NOUN ADJ",
    "teonsana": "VERB",
    "kieltosana": "AUX",
    "seikkasana": "ADV",
    "asemosana": "PRON",
    "suhdesana": "ADP",
    "sidesana": "SCONJ",
    "lukusana": "NUM",
    **dict.fromkeys(("etunimi", "sukunimi", "paikannimi", "nimi"), "PROPN"),
}
_CASES = {
    "nimento": "Nom",
    "omanto": "Gen",
    "osanto": "Par",
    "kohdanto": "Acc",
    "olento": "Ess",
    "tulento": "Tra",
    "sisaolento": "Ine",
    "sisaeronto": "Ela",
    "sisatulento": "Ill",
    "ulkoolento": "Ade",
    "ulkoeronto": "Abl",
    "ulkotulento": "All",
    "vajanto": "Abe",
    "seuranto": "Com",
    "keinonto": "Ins",
}
_FEATURES = {
    "CLASS": {"kieltosana": "Polarity=Neg"},
    "SIJAMUOTO": {name: f"Case={case}" for name, case in _CASES.items()},
    "NUMBER": {"singular": "Number=Sing", "plural": "Number=Plur"},
    "PERSON": {"1": "Person=1", "2": "Person=2", "3": "Person=3", "4": "Voice=Pass"},
    "MOOD": {"indicative": "Mood=Ind", "conditional": "Mood=Cnd", "imperative": "Mood=Imp"},
    "TENSE": {"present_simple": "Tense=Pres", "past_imperfective": "Tense=Past"},
    "COMPARISON": {
        "positive": "Degree=Pos",
        "comparative": "Degree=Cmp",
        "superlative": "Degree=Sup",
    },
    "PARTICIPLE": {
        "present_active": "PartForm=Pres|Voice=Act",
        "present_passive": "PartForm=Pres|Voice=Pass",
        "past_active": "PartForm=Past|Voice=Act",
        "past_passive": "PartForm=Past|Voice=Pass",
    },
    "POSSESSIVE": {
        "1s": "Number[psor]=Sing|Person[psor]=1",
        "2s": "Number[psor]=Sing|Person[psor]=2",
        "1p": "Number[psor]=Plur|Person[psor]=1",
        "2p": "Number[psor]=Plur|Person[psor]=2",
        "3": "Person[psor]=3",
    },
    "KYSYMYSLIITE": {"true": "Clitic=Ko"},
}


def voikko_words(token: str) -> Iterator[Word]:
    for analysis in analyse(token):
        features = [
            feature
            for key, feature_of in _FEATURES.items()
            if (feature := feature_of.get(analysis.get(key, "")))
        ]
        if "-" in token or sum(not part.is_suffix for part in parts_of(analysis)) > 1:
            features.append("Compound=Yes")
        lemma, feats = analysis.get("BASEFORM", token), "|".join(features) or EMPTY
        if "POSSESSIVE" in analysis:
            # Voikko gives only the first of the readings that a possessive suffix merges.
            feats = feats.replace("Case=Nom|Number=Sing", "Case=Gen,Nom|Number=Plur,Sing")
        classes = _UPOS.get(analysis.get("CLASS", ""), "X")
        is_action_noun = analysis.get("MOOD") == "MINEN-infinitive"
        for upos in ["NOUN"] if is_action_noun else classes.split():
            yield Word(token, lemma, upos, feats)
        if "PartForm=Past" in feats and "Case=Nom" in feats:
            # Voikko calls it an adjective, but it is also the past tense of `ei` and `olla`.
            yield Word(token, lemma, "VERB", f"{feats}|Tense=Past")
