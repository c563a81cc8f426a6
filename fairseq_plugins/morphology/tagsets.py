"""UniMorph's and Prague's tags as a universal part of speech and features."""

from collections import defaultdict
from functools import cache

from fairseq_plugins.morphology.conllu import EMPTY

_UNIMORPH_UPOS = {
    "N": "NOUN",
    "V": "VERB",
    "PRO": "PRON",
    "V.PTCP": "VERB",
    "V.CVB": "VERB",
    "V.MSDR": "VERB",
    **{upos: upos for upos in ("ADJ", "ADP", "ADV", "AUX", "DET", "INTJ", "NUM", "PART", "PROPN")},
    "ART": "DET",
    "CONJ": "CCONJ",
    "COMP": "SCONJ",
}
_UNIMORPH_VALUES = {
    "Case": "NOM:Nom GEN:Gen DAT:Dat ACC:Acc VOC:Voc LOC:Loc ESS:Ess,Loc INS:Ins INST:Ins PRT:Par "
    "IN+ESS:Ine IN+ABL:Ela IN+ALL:Ill AT+ESS:Ade AT+ABL:Abl AT+ALL:All FRML:Ess TRANS:Tra "
    "PRIV:Abe COM:Com",
    "Number": "SG:Sing PL:Plur DU:Dual",
    "Gender": "MASC:Masc FEM:Fem NEUT:Neut",
    "Animacy": "ANIM:Anim INAN:Inan",
    "Person": "1:1 2:2 3:3",
    "Tense": "PRS:Pres PST:Past FUT:Fut",
    "Mood": "IND:Ind IMP:Imp COND:Cnd POT:Pot SBJV:Sub",
    "Voice": "ACT:Act PASS:Pass",
    "Polarity": "POS:Pos NEG:Neg",
    "Degree": "CMPR:Cmp SPRL:Sup",
    "Definite": "DEF:Def INDF:Ind",
    "VerbForm": "NFIN:Inf V.PTCP:Part V.CVB:Conv V.MSDR:Vnoun",
}
_UNIMORPH_FEATURES = {
    pair.split(":")[0]: (name, pair.split(":")[1])
    for name, pairs in _UNIMORPH_VALUES.items()
    for pair in pairs.split()
}

_PRAGUE_UPOS = {"N": "NOUN", "A": "ADJ", "V": "VERB", "D": "ADV", "P": "PRON", "C": "NUM"}
# By position in the tag.
_PRAGUE_FEATURES = {
    1: {
        **dict.fromkeys("Bt", "VerbForm=Fin"),
        **dict.fromkeys("pqs", "VerbForm=Part"),
        **dict.fromkeys("em", "VerbForm=Conv"),
        "f": "VerbForm=Inf",
        "i": "Mood=Imp|VerbForm=Fin",
        "c": "Mood=Cnd|VerbForm=Fin",
        "C": "Variant=Short",
    },
    2: {
        "M": "Animacy=Anim|Gender=Masc",
        "I": "Animacy=Inan|Gender=Masc",
        "Y": "Gender=Masc",
        "F": "Gender=Fem",
        "N": "Gender=Neut",
        "Z": "Gender=Masc,Neut",
        "T": "Animacy=Inan|Gender=Fem,Masc",
        **dict.fromkeys("HQ", "Gender=Fem,Neut"),
    },
    3: {"S": "Number=Sing", "P": "Number=Plur", "D": "Number=Dual", "W": "Number=Plur,Sing"},
    4: {
        str(number): f"Case={case}"
        for number, case in enumerate(["Nom", "Gen", "Dat", "Acc", "Voc", "Loc", "Ins"], 1)
    },
    5: {"M": "Gender[psor]=Masc", "F": "Gender[psor]=Fem", "Z": "Gender[psor]=Masc,Neut"},
    6: {"S": "Number[psor]=Sing", "P": "Number[psor]=Plur"},
    7: {person: f"Person={person}" for person in "123"},
    8: {"P": "Tense=Pres", "R": "Tense=Past", "F": "Tense=Fut"},
    9: {"2": "Degree=Cmp", "3": "Degree=Sup"},
    10: {"N": "Polarity=Neg"},
    11: {"P": "Voice=Pass"},
}


@cache
def from_unimorph(tag: str) -> tuple[str, str] | None:
    """None without a part of speech. A label with no universal name is a feature of its own."""
    labels = [label for label in "".join(tag.split()).upper().split(";") if label]
    upos = next((_UNIMORPH_UPOS[label] for label in labels if label in _UNIMORPH_UPOS), None)
    values = defaultdict(list)
    for label in labels:
        if label in _UNIMORPH_FEATURES or label not in _UNIMORPH_UPOS:
            name, value = _UNIMORPH_FEATURES.get(label, (label, "Yes"))
            values[name].append(value)
    if upos == "VERB":
        # Treebanks call the Czech past tense a participle.
        values.setdefault("VerbForm", ["Fin", "Part"])
    features = [f"{name}={','.join(sorted(values[name]))}" for name in sorted(values)]
    return (upos, "|".join(features) or EMPTY) if upos else None


@cache
def from_prague(tag: str) -> tuple[str, str]:
    """A positional tag such as `NNFS2-----A----`."""
    features = [
        feature
        for position, values in _PRAGUE_FEATURES.items()
        for feature in values.get(tag[position : position + 1], "").split("|")
        if feature and (position > 1 or tag[0] in "VA")
    ]
    return _PRAGUE_UPOS.get(tag[:1], "X"), "|".join(sorted(features)) or EMPTY
