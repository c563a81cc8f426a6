"""Latvian. `^` palatalises the consonant before it, and `>` makes the debitive."""

from collections.abc import Iterator

from fairseq_plugins.morphology.glossary.grammars.tables import (
    Grammar,
    Row,
    after,
    classes,
    government,
)

_TEVS = "M: . a am u ā | i u iem us os"
_BRALIS = "M: . {} im i ī | ^i ^u ^iem ^us ^os"
_SIRDS = "F: . . ij i ī | is ^u īm is īs"
_MASA = "F: a as ai u ā | as u ām as ās"
_MATE = "F: e es ei i ē | es ^u ēm es ēs"
_LABA = "F: ā ās ajai o ajā | ās o ajām ās ajās"
_LABAIS = f"M: ais ā ajam o ajā | ie o ajiem os ajos; {_LABA}"
_COMPARATIVES = "āks? āka? āku? āki? ākas? ākais! ākā! āko! ākie!"


def _verb(pattern: str, weight: float, parts: str) -> Iterator[Row]:
    """A verb and its reflexive, from `infinitive's stem, I do, you do, does, I did`."""
    stem, first, second, third, did = parts.split()
    present, past = first.removesuffix("u"), did.removesuffix("u")
    a = "ā" if third.endswith("a") else "a"
    you = present if second in ("ā", "ē", "ī", "o") else second.removesuffix("i")
    future = f"{past}ī" if stem.endswith(("s", "z")) else stem  # `nest` has `nesīs`.
    # Of `k` and `c`, the participle has both: `sācis` and `sākusi`.
    soft, hard = {"k": ("c", "k"), "g": ("dz", "g")}.get(stem[-1], ("", ""))
    done = stem[:-1] if soft else past
    active = [
        f"{first}? {second}? {third} {third}> {you}iet? {done}{soft}is",
        after(present, f"{a}m? {a}t? ot? {a}ms? {a}ma?"),
        after(past, "a u? i? ām? āt?"),
        after(done + hard, "usi uši ušas?"),
        after(future, "s šu? si? sim? siet?"),
        after(stem, "tu ts ta ti tas to? tā? tās? tais? tie? tiem! tajā!"),
    ]
    reflexive = [
        f"{you}ies? {you}ieties? {done}{soft}ies {stem}tos",
        after(present, f"{a}s {a}s> os? {a}mies? {a}ties? oties?"),
        after(past, "ās os? āmies? āties?"),
        after(done + hard, "usies ušies ušās?"),
        after(future, "sies šos? simies? sieties?"),
    ]
    yield f"(?:{pattern})t", "", weight, " ".join(active)
    yield f"(?:{pattern})ties", "", weight, " ".join(reflexive)


def _roots(roots: str) -> Iterator[Row]:
    """Verbs whose stems must be learnt. They may have any prefix."""
    for parts in roots.split(","):
        yield from _verb(_PREFIX + parts.split()[0], 99, parts)


_PREFIX = r"(?<=\b(?:ne)?(?:aiz|ap|at|ie|iz|no|pa|pār|pie|sa|uz){0,2})"
_ADJECTIVE_ROOTS = (
    "ātr|augst|aukst|balt|biez|brīv|brūn|ciet|dārg|ērt|gar|grūt|īs|jaun|karst|lab|lēn|lēt|liel|maz|"
    "meln|mīkst|mitr|pareiz|plān|plat|sarkan|saus|sīk|silt|skaist|slapj|smag|smalk|šaur|tīr|vec|"
    "viegl|zem|zil"
)
# The stems of adjectives, and how sure each pattern is.
_ADJECTIVE_STEMS = {
    "(?<![iuae])": 0.2,
    r"(?<=\w\w(?:īg|isk|ain|īv|oš|ēm|ām|āl|ār|[^n]am|bil|ern))": 50,
    r"(?<=\w\w(?:[oīē]t|ināt|[^ei]en)|[ļšž]|[lmn]g)": 2,
    "(?<=(?:š|viet|kop|ār|vid|pēd|reiz|tn|kārt|daļ)ēj)": 50,
    rf"(?<=\b(?:ne)?(?:{_ADJECTIVE_ROOTS}))": 50,
}
_ADJECTIVES = classes(
    "ADJ",
    *(
        (f"{stem}[sš]", "", weight, f"{_TEVS} {_COMPARATIVES}; {_MASA}; {_LABAIS}")
        for stem, weight in _ADJECTIVE_STEMS.items()
    ),
    *((f"{stem}a", "", weight, _MASA) for stem, weight in _ADJECTIVE_STEMS.items()),
    ("ais", "", 30, _LABAIS),
    ("(?<=[^aeiou])ā", "", 3, _LABA),
)
_NOUNS = classes(
    "NOUN",
    ("(?<![iuae])s|š", "", 3, _TEVS),
    ("(?<=[cdlnstvr])s", "", 0.1, _SIRDS),
    (r"(?<=valst|bals|vēst|debes|\bac|\baus|zos)s", "", 99, _SIRDS.replace("^", "")),
    ("(?<=sird|nakt|pirt|pil|ziv|gov|ugun|krāsn|telt|klint|smilt|asin|kūt)s", "", 99, _SIRDS),
    ("(?<=ūden|akmen|ruden|ziben|asmen|sāl)s", "", 99, _BRALIS.format(".")),
    (r"(?<=\bsun|mēnes)s", "", 99, _BRALIS.format("^a")),
    ("(?<!a)is", "", 3, _BRALIS.format("^a")),
    ("(?<=vies|tēt|skat)is", "", 99, _BRALIS.format("a").replace("^", "")),
    ("us", "", 3, "M: us us um u ū | i u iem us os"),
    ("a", "", 3, _MASA.replace("ai", "ai/am!")),
    ("e", "", 3, _MATE),
    (r"(?<=[^k]st|[bfg]āz|\bmut|\bpas|\bkas|f)e", "", 99, _MATE.replace("^", "")),
    ("(?<=šan)ās", "", 99, "F: ās ās ās os ās"),
    # Only plural.
    ("(?<=durv|smilt|ļaud)is", "", 99, "F: | is ^u īm is īs"),
    ("(?<=brokast)is", "", 99, "F: | is u īm is īs"),
    ("i", "", 1, "M: | i u iem us os"),
    ("as", "", 4, "F: | as u ām as ās"),
    ("(?<!ti)es", "", 4, "F: | es ^u ēm es ēs"),
)
_VERBS = classes(
    "VERB",
    # Second conjugation.
    *_verb("o", 3, "o oju o o oju"),
    *_verb("ā", 3, "ā āju ā ā āju"),
    *_verb("ē", 3, "ē ēju ē ē ēju"),
    *_verb("ī", 0.2, "ī īju ī ī īju"),
    # Third.
    *_verb("ī", 3, "ī u i a īju"),
    *_verb("(?<=in)ā", 50, "ā u i a āju"),
    *_verb("(?<=sa|slau|lo)cī", 99, "cī ku ki ka cīju"),
    *_verb("(?<=rau)dzī", 99, "dzī gu gi ga dzīju"),
    *_verb("ē", 0.1, "ē u i 0 ēju"),
    *_verb("(?<=var|grib|redz|dzird|tur|mīl|cer|tic|der|līdz)ē", 99, "ē u i 0 ēju"),
    *_verb("(?<=stāv|skan|slīd|peld|prec|kust|[kp]st|kšķ)ē", 99, "ē u i 0 ēju"),
    *_verb("(?<=sēd|gul)ē", 99, "ē ^u i ^ ēju"),
    *_verb("(?<=dzied|raud)ā", 99, "ā u i 0 āju"),
    # First.
    *_verb("k", 3, "k cu c c cu"),
    *_verb("g", 3, "g dzu dz dz dzu"),
    *_verb("(?<=[bmp])", 3, "0 ju 0 j u"),
    *_verb("z", 3, "z žu z ž zu"),
    *_verb("(?<=[aeiouāēīū])s", 3, "s žu d ž du"),
    *_verb("el", 3, "el eļu el eļ ēlu"),
    *_verb("[eē]r", 3, "ēr eru er er ēru"),
    *_verb("ir", 3, "ir iru ir ir īru"),
    *_verb("ur", 3, "ur uru ur ur ūru"),
    *_verb("au", 3, "au auju auj auj āvu"),
    *_verb("ie", 3, "ie eju ej ej ēju"),
    *_verb("ū", 3, "ū ūstu ūsti ūst uvu"),
    *_verb(r"\bpatik", 999, "patik patīku patīc patīk patiku"),
    *_roots(
        "ie eju ej iet gāju, do dodu dod dod devu, ņem ņemu ņem ņem ņēmu, ēs ēdu ēd ēd ēdu, "
        "nāk nāku nāc nāk nācu, sāk sāku sāc sāk sāku, lik lieku liec liek liku, "
        "tik tieku tiec tiek tiku, pirk pērku pērc pērk pirku, vilk velku velc velk vilku, "
        "aug augu audz aug augu, nes nesu nes nes nesu, ves vedu ved ved vedu, "
        "mes metu met met metu, sis situ sit sit situ, ras rodu rodi rod radu, "
        "pras protu proti prot pratu, jus jūtu jūti jūt jutu, kris krītu krīti krīt kritu, "
        "zus zūdu zūdi zūd zudu, cies ciešu ciet cieš cietu, vērs vēršu vērs vērš vērsu, "
        "zī zīstu zīsti zīst zinu, dzim dzimstu dzimsti dzimst dzimu, "
        "mir mirstu mirsti mirst miru, skrie skrienu skrien skrien skrēju, "
        "stā stāju stāj stāj stāju, spē spēju spēj spēj spēju, klā klāju klāj klāj klāju, "
        "dzer dzeru dzer dzer dzēru, ķer ķeru ķer ķer ķēru, šķis šķietu šķiet šķiet šķitu, "
        "cens cenšu cent cenš centu, dzēs dzēšu dzēs dzēš dzēsu, plēs plēšu plēs plēš plēsu, "
        "lem lemju lem lemj lēmu, mirs mirstu mirsti mirst mirsu, trūk trūkstu trūksti trūkst trūku"
    ),
    ("^vajadzēt", "vaja", 999, "g dzēja dzēs dzētu"),
    (
        "^būt",
        "",
        99,
        "ir nav esmu esi esam esat bija biju biji? bijām bijāt? būs būšu? būsi? būsim? būsiet? "
        "būtu bijis bijusi bijuši bijušas? jābūt esot? esiet?",
    ),
)
_CHANGES = [
    *((f"{plain}\\^", soft) for plain, soft in [("sn", "šņ"), ("zn", "žņ"), ("sl", "šļ")]),
    *((f"{plain}\\^", soft) for plain, soft in [("zl", "žļ"), ("ln", "ļņ"), ("ll", "ļļ")]),
    *((f"{plain}\\^", soft) for plain, soft in [("nn", "ņņ"), ("kst", "kš")]),
    *((f"{plain}\\^", soft) for plain, soft in zip("cdlnstz", "čžļņššž", strict=True)),
    (r"([bmpv])\^", r"\1j"),
    (r"\^", ""),
    (r"(?<=\w\w(?:ēj|[aā]m))aj(?=[aāio])", ""),  # pēdējais, pēdējam
    (r"(.*)>", r"jā\1"),
]

GRAMMAR = Grammar(
    _NOUNS + _ADJECTIVES + _VERBS,
    _CHANGES,
    cases=("Nom", "Gen", "Dat", "Acc", "Loc"),
    object_cases=("Acc",),
    # Every preposition takes the dative in the plural, and a genitive may stand before its noun.
    prepositions=government(
        Gen_Dat="aiz bez no pēc pie pirms virs zem",
        Acc_Dat_Gen="ap ar caur gar pa par pret starp uz",
        Dat_Gen="līdz",
    ),
    base_endings=[["s", "am", "iem"], ["š"], ["is", "im"], ["us"], ["a", "ai"], ["e", "ei"]],
    negation="ne",
    never_negated="ir$|nav$|jā",
    head_comes_last=True,
)
