"""The cases that adpositions govern, which Latvian and Finnish treebanks do not record."""

from fairseq_plugins.morphology.morpheval.readings import Token, Translation, readings_of

_PREPOSITIONS = {
    "cs": {
        "Gen": "bez beze během blízko blíž poblíž nedaleko do kolem okolo kromě místo od ode podél "
        "podle pomocí uprostřed u uvnitř vedle z ze za",
        "Dat": "díky k ke ku kvůli naproti proti vůči",
        "Acc": "mezi mimo na nad nade o po pod pode pro před přede přes skrz v ve za",
        "Loc": "na o po při v ve",
        "Ins": "mezi nad nade pod pode před přede s se za",
    },
    "lv": {
        "Gen": "aiz apakš ārpus bez kopš netālu no pēc pie pirms uz virs zem",
        "Dat": "blakus cauri garām līdz līdzās pa pāri pretī tuvu",
        "Acc": "ap ar caur gar pa par pār pret starp uz",
    },
    "fi": {"Par": "ennen ilman keskellä kohti lähellä lähelle läheltä pitkin vailla vastapäätä"},
}
_POSTPOSITIONS = {
    "cs": {},
    "lv": {"Gen": "dēļ labad laikā tuvumā", "Dat": "blakus garām līdzās pāri pretī"},
    "fi": {
        "Gen": "aikana alla alle alta edessä edestä eteen jälkeen kanssa keskellä kera lähellä "
        "lähelle läheltä lähistöllä luona luo luota päällä päälle päältä taakse takaa takana "
        "vieressä viereen vierestä vierellä",
        "Par": "ennen kohti pitkin vailla varten vastaan vastapäätä",
    },
}


def governs_a_noun(lang: str, token: Token, sentence: Translation) -> bool:
    """Whether the word is an adposition, and a noun on its proper side has a case that it takes."""
    if {reading.upos for reading in token.tagged} == {"PRON"}:
        return False  # Czech `se` is also the reflexive pronoun.
    later, earlier = sentence[token.position + 1 :], sentence[: token.position]
    for table, side in ((_PREPOSITIONS, later), (_POSTPOSITIONS, earlier)):
        governed = [case for case, words in table[lang].items() if token.form in words.split()]
        for noun in readings_of(side, "NOUN", "PROPN") if governed else ():
            # In the plural, every Latvian preposition takes the dative.
            is_dative = lang == "lv" and table is _PREPOSITIONS and noun.has("Number", "Plur")
            if not noun.values("Case") or noun.has("Case", *(["Dat"] if is_dative else governed)):
                return True
    return False
