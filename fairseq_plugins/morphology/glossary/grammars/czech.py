"""Czech. Its genders are masculine animate (M) and inanimate (I), feminine and neuter.

`^` softens the consonant before it, `#` is an empty ending that may split a cluster, and `~` makes
the imperative's stem.
"""

from fairseq_plugins.morphology.glossary.grammars.tables import (
    Grammar,
    Row,
    after,
    classes,
    government,
)

_HARD, _SOFT, _CONSONANT = "[bdfghklmnprstvxz]", "[cčďjňřšťž]", "[bcčdďfghjklmnňprřsštťvxzž]"
_EASY_START = r"(?!mě)\w?[aáeéěiíoóuúůyý]|[bdghkpt][lr]"  # It needs no vowel in a preposition.
_HRAD = "I: . u/a! u . u/^ě! em | y ů ům? y ech y"
_PAN = "M: . a ovi/u! a ovi/u! em | ^i/ové?/é! ů ům? y ech? y"
_STROJ = "I: . ě i . i ěm | ě ů/í! ům? ě ích i"
_MUZ = "M: . ě i/ovi? ě i/ovi? ěm | i/ové!/é! ů ům? ě ích? i"
_PISEN = "F: . ě i . i í | ě í ím?/ěm! ě ích ěmi"
_KOST = "F: . i i . i í | i í ěm? i ěch/ích! mi/ěmi!"
_MORE = "N: . . i . i ěm | . {} ím? . ích i"
_FEMININE = "F: á é é ou é ou | é ých ým é ých ými"
_PLURAL = "é ých ým é ých ými"
_SOFT_PLURAL = "í ích ím í ích ími"
_PAST = "l la li lo? ly?"
_PROSI, _NESE = "í ím? íme? íte? íš?", "e ou u? eme? ete? eš?"
_KRYJE = "je jí ji? jeme? jete? ješ? j? jte?"


def _verb(infinitive: str, present: str, endings: str, past: str) -> Row:
    return infinitive, "", 30, f"{after(present, endings)} {after(past, _PAST)}"


_NOUNS = classes(
    "NOUN",
    (f"(?<={_HARD})", "", 2, _HRAD),
    (f"(?<={_HARD})", "", 1, _PAN),
    ("(?<=[^aeiouy]ík|ák|or|ér|ant|ent|graf|log)", "", 2, _PAN),
    ("(?<=c)", "", 0.3, _HRAD),
    (f"(?<={_SOFT})", "", 2, _MUZ),
    (f"(?<={_SOFT}|tel)", "", 3, _STROJ),
    ("(?<=tel)", "", 30, _MUZ),
    (f"(?<={_SOFT}|[lvz])", "", 0.5, _PISEN),
    ("(?<=ost)", "", 8, _KOST),
    ("(?<=[cčďťst])", "", 0.1, _KOST),
    (f"(?<={_CONSONANT})[eě]k", "k", 40, _HRAD),
    (f"(?<={_CONSONANT})[eě]k", "k", 10, _PAN),
    (f"(?<={_CONSONANT})[eě]c", "c", 50, _MUZ),
    (f"(?<={_CONSONANT})[eě]c", "c", 40, _STROJ),
    (r"(?<=\b(?:v|kl|p))([eě])c", r"\1c", 999, _KOST.replace("ěch/ích!", "ích")),
    (f"(?<={_CONSONANT})e([lnsv])", r"\1", 0.1, _HRAD),
    (f"(?<={_CONSONANT})e([lns])", r"\1", 0.1, _PAN),
    (f"(?<={_CONSONANT})[eě]([ňvďš])", r"\1", 3, _PISEN),
    (r"(?<=[úo]č|\br)et", "t", 99, _HRAD),
    ("(?<=[áoí]j)em", "m", 99, _HRAD),
    ("(?<=pl)něk", "ňk", 999, _HRAD),
    ("(?<=i[sz]m|vir|cykl|rytm)us", "", 99, _HRAD),
    ("(?<=předsed|hrdin|koleg|starost)a", "", 99, "M: a y ovi u ovi ou | ové ů ům? y ech? y"),
    (f"ů({_HARD})", r"o\1", 20, _HRAD),
    (f"ů({_SOFT})", r"o\1", 20, _STROJ),
    (f"(?<={_HARD})a", "", 2, "F: a y ^ě u ^ě ou | y # ám? y ách ami"),
    ("(?<=ist)a", "", 20, "M: a y ovi u ovi ou | é/i! ů ům? y ech? y"),
    (f"(?<={_SOFT}|[aeiouy])a", "", 2, "F: a i/y! ě/i u ě/i ou | i/y! 0! ám? i/y! ách ami"),
    (f"(?<={_CONSONANT}|i)[eě]", "", 2, "F: . . i i i í | . í/0! ím? . ích ěmi"),
    ("(?<=ic)e", "", 20, "F: e e i i i í | e 0 ím? e ích emi"),
    (f"(?<={_CONSONANT})[eě]", "", 0.3, _MORE.format("í")),
    ("(?<=išt)ě", "ť", 40, _MORE.format("0")),
    ("(?<=[^i]c)e", "", 0.7, "M: e e i/ovi? e i/ovi? em | i ů ům? e ích i"),
    (f"(?<={_CONSONANT})[eě]", "", 0.1, "N: . ěte ěti . ěti ětem | ata at atům? ata atech aty"),
    ("(?<=[^k])o", "", 2, "N: o a u o u/^ě! em | a # ům? a ech y"),
    ("(?<=k)o", "", 2, "N: o a u o u/^e! em | a # ům? a ách y"),
    ("(?<=[ie])(?:um|o)", "", 20, "N: . a u . u em | a í ím! a ích i"),
    ("(?<=[^ie])um", "", 4, "N: . a u . u em | a # ům? a ech y"),
    ("y", "", 1, "F: | y # ám? y ách ami"),
    ("y", "", 0.7, "I: | y ů ům? y ech y"),
    ("(?<=[áeě]n|[^s]t|stv|ctv)í", "", 4, "N: í í í í í ím | í í ím í ích ími"),
    ("dítě", "d", 99, "N: . ítěte ítěti . ítěti ítětem; F: | ěti ětí ětem ěti ětech ětmi"),
    (
        "člověk",
        "",
        99,
        "M: . člověka člověku člověka člověku člověkem | lidé/lidi lidí lidem lidi lidech lidmi",
    ),
    ("^oko", "o", 99, "N: ko ka ku ko ku kem; F: | či čí čím či čích čima"),
    ("^ucho", "u", 99, "N: cho cha chu cho chu chem; F: | ši ší ším ši ších šima"),
    ("^ruka", "ruk", 99, "F: a y ^e u ^e ou | ^e ou ám ^e ou/ách ama"),
    ("^noha", "noh", 99, "F: a y ^e u ^e ou | y ou ám y ou/ách ama"),
    ("^(tý)?den", r"\1dn", 99, "I: . e i/u . i/u em | y ů/í ům? y ech y"),
    ("^rok", "", 99, "I: . roku roku . roce rokem | roky roků/let letům? roky letech lety"),
    ("^sníh", "sněh", 99, "I: . u u . u em"),
    (
        "přítel",
        "př",
        99,
        "M: . ítele íteli ítele íteli ítelem | átelé átel átelům átele átelích áteli",
    ),
)
_ADJECTIVES = classes(
    "ADJ",
    (
        "ý",
        "",
        1,
        f"M: ý ého ému? ého ém ým | ^í ých ým é ých ými; I: ý ého ému? ý ém ým | {_PLURAL};"
        f"{_FEMININE}; N: é ého ému? é ém ým | á ých ým á ých ými",
    ),
    ("á", "", 1, f"{_FEMININE}; N: | á ých ým á ých ými"),
    ("é", "", 1, f"N: é ého ému? é ém ým | á ých ým á ých ými; I: | {_PLURAL}; F: | {_PLURAL}"),
    (
        "í",
        "",
        1,
        f"M: í ího ímu? ího ím ím | {_SOFT_PLURAL}; I: í ího ímu? í ím ím | {_SOFT_PLURAL};"
        f"F: í í í í í í | {_SOFT_PLURAL}; N: í ího ímu? í ím ím | {_SOFT_PLURAL}",
    ),
)
_VERBS = classes(
    "VERB",
    ("ovat", "", 90, f"{after('u', _KRYJE)} {after('ova', _PAST)} ován? ována? ováno?"),
    ("at", "", 6, f"á ají ám? áme? áte? áš? {after('a', _PAST)} ej? ejte? án? ána? áno?"),
    ("(?<=[bmpvřl])at", "", 0.4, f"{_NESE} {after('a', _PAST)}"),
    ("ázat", "", 30, f"{after('áž', _NESE)} {after('áza', _PAST)}"),
    ("it", "", 6, f"{_PROSI} {after('i', _PAST)} ~te? ěn! ěna! ěno!"),
    ("([eě])t", "", 3, f"{_PROSI} ějí? {after('ě', _PAST)} ~te?"),
    ("(?<=[aeiouy])nout", "n", 90, f"{_NESE} {after('u', _PAST)} ~te?"),
    ("(?<![aeiouy])nout", "", 90, f"{after('n', _NESE)} {_PAST} nul? nula! nuli! ni? něte?"),
    ("(?<!n)out", "u", 9, f"{_KRYJE} {_PAST}"),
    ("ít", "i", 3, f"{_KRYJE} {_PAST}"),
    ("ýt", "y", 9, f"{_KRYJE} {_PAST}"),
    ("át", "", 0.5, f"{after('a', _KRYJE)} {after('á', _PAST)}"),
    (
        "^být",
        "",
        99,
        f"je jsou jsem jsme jste jsi není {after('by', _PAST)} {after('bud', _NESE)}",
    ),
    ("^mít", "m", 99, f"á ají ám? áme? áte? áš? {after('ě', _PAST)}"),
    ("dát", "d", 30, f"á ají ám? áme? áte? áš? {after('a', _PAST)} ej? ejte?"),
    ("jít", "", 99, f"{after('jd', _NESE)} šel šla šli šlo? šly?"),
    ("jíst", "j", 99, f"{_PROSI} edí {after('ed', _PAST)}"),
    ("chtít", "", 99, f"chce chtějí chci chceme chcete chceš {after('chtě', _PAST)}"),
    ("mo(?:ci|ct)", "", 99, f"{after('můž', _NESE)} mohou mohu {after('moh', _PAST)}"),
    _verb("jmout", "jm", _NESE, "ja"),
    _verb("slat", "šl", _NESE, "sla"),
    _verb("(?<=do|zů|pře|v|na|při)stat", "stan", _NESE, "sta"),
    _verb("(?<=za)čít", "čn", _NESE, "ča"),
    _verb("klást", "klad", _NESE, "klad"),
    _verb("vědět", "v", f"{_PROSI} ědí", "vědě"),
    _verb("jet", "jed", _NESE, "je"),
    _verb("číst", "čt", _NESE, "čet"),
    _verb("psát", "píš", _NESE, "psa"),
    _verb("brát", "ber", _NESE, "bra"),
    _verb("^stát", "stoj", _PROSI, "stá"),
    _verb("spát", "sp", _PROSI, "spa"),
    _verb("smát", "smě", _KRYJE, "smá"),
    _verb("nést", "nes", _NESE, "nes"),
    _verb("vést", "ved", _NESE, "ved"),
    _verb("vézt", "vez", _NESE, "vez"),
    _verb("lézt", "lez", _NESE, "lez"),
    _verb("růst", "rost", _NESE, "rost"),
    _verb("péc[ti]", "peč", _NESE, "pek"),
    _verb("téc[ti]", "teč", _NESE, "tek"),
    _verb("vzít", "vezm", _NESE, "vza"),
    _verb("řít", "ř", _NESE, "ře"),
    _verb("říc[ti]", "řekn", _NESE, "řek"),
)
_CHANGES = [
    (r"(k|h|g)ech$", r"\1^ích"),
    (r"sk\^í$", "ští"),
    (r"ck\^í$", "čtí"),
    (r"k\^", "c"),
    (r"ch\^", "š"),
    (r"[gh]\^", "z"),
    (r"r\^", "ř"),
    (r"(?<=[ďťň])([bklmnrv])#", r"ě\1"),
    (rf"(?<=[^rl]|[aáeéiíouůy][rl])(?<={_CONSONANT})([bklmnrv])#", r"e\1"),
    *(
        (rf"{long}(?={_CONSONANT}~)", short)
        for long, short in [("ou", "u"), ("í", "i"), ("á", "a")]
    ),
    (rf"(?<={_CONSONANT}{{2}})(?<!\w[lr][čžš])~", "ě"),
    *((f"{hard}~", soft) for hard, soft in zip("dtn", "ďťň", strict=True)),
    (r"[\^#~]", ""),
    (r"ď(?=[ěií])", "d"),
    (r"ť(?=[ěií])", "t"),
    (r"ň(?=[ěií])", "n"),
    (r"(?<![bdfmnptv])ě", "e"),
]

GRAMMAR = Grammar(
    _NOUNS + _ADJECTIVES + _VERBS,
    _CHANGES,
    cases=("Nom", "Gen", "Dat", "Acc", "Loc", "Ins"),
    object_cases=("Acc",),
    prepositions=government(
        Gen="bez během blízko do od poblíž podél podle u uprostřed vedle z ze",
        Dat="k ke kvůli naproti proti",
        Acc="pro přes skrz",
        Loc="při v ve",
        Ins="s se",
        Loc_Acc="na o po",
        Ins_Acc="mezi nad pod před",
        Ins_Acc_Gen="za",
    ),
    ambiguous_preposition="se",
    preposition_changes=[
        (r"(?i)(v(?= [vf])|[sz](?= [szšž])|k(?= [kg])) ", r"\1e "),
        (rf"(?i)(v(?!e [vf])|[sz](?!e [szšž])|k(?!e [kg]))e (?={_EASY_START})", r"\1 "),
    ],
    base_endings=[
        *([ending] for ending in ("e", "ě", "o", "í", "y", "ek", "ec")),
        *(["", "ů"], ["a", "ou", "ami"], ["ka", "kou"], ["ý", "ého", "ém", "ým", "ých"]),
    ],
    negation="ne",
    clitics=("se", "si"),
    never_negated="je$|není",
    singular_verb=r"\w+(?:[áe]|l|lo)$",
    plural_verb=r"\w+(?:[aeěuiy]jí|ou|li|ly)$",
    past_verb=r"\w+l[aioy]?$",
    no_attribute=r"kter|jak|\w+[íuo]cí",
)
