"""The regular declensions and conjugations of Czech, Latvian and Finnish.

They say which forms a base form could have. Which class it has is told by the words that a model
knows; see `paradigms`.

A class is a pattern for the base form's end, what replaces that in the stem, a weight for how
common the class is there, and the endings. `0` is the empty ending; one with `?` is rare, and one
with `!` counts only if the form is known. A noun has its plural after a bar. A
 language's sound changes then apply in order.
"""

from typing import NamedTuple


class InflectionClass(NamedTuple):
    pattern: str
    stem: str
    weight: float
    endings: str
    negation: str = ""  # a prefix that each form may have


class Grammar(NamedTuple):
    classes: list[InflectionClass]
    sound_changes: list[tuple[str, str]]


def _classes(*rows: tuple[str, str, float, str], negation: str = "") -> list[InflectionClass]:
    return [InflectionClass(*row, negation) for row in rows]


# Czech. `^` softens the consonant before it, and `#` is an empty ending that may split a cluster.
_HARD, _SOFT, _CONSONANT = "[bdfghklmnprstvxz]", "[cčďjňřšťž]", "[bcčdďfghjklmnňprřsštťvxzž]"
_HRAD, _PAN = "u em ^ě! a! | y ů ech ům?", "a ovi em u! | ^i y ů ech? ům? ové? é!"
_STROJ, _MUZ = "ě i ěm | ě i ů ích ům?", "ě i ěm ovi? | ě i ů ích? ům? ové! é!"
_PISEN, _KOST = "ě i í | ě í ích ěmi ím?", "i í | i í ěch mi ěm? ích! ěmi!"
_PAST = "l la li lo? ly?"
_PROSI, _NESE = "í ím? íme? íte? íš?", "e ou u? eme? ete? eš?"
_KRYJE = "je jí ji? jeme? jete? ješ? j? jte?"


def _after(stem: str, endings: str) -> str:
    return " ".join(stem + ending for ending in endings.split())


def _czech_verb(
    infinitive: str, present: str, endings: str, past: str
) -> tuple[str, str, float, str]:
    return infinitive, "", 30, f"{_after(present, endings)} {_after(past, _PAST)}"


_CZECH_NOUNS = _classes(
    (f"(?<={_HARD})", "", 2, _HRAD),
    (f"(?<={_HARD})", "", 1, _PAN),
    ("(?<=[^aeiouy]ík|ák|or|ér|ant|ent|graf|log)", "", 2, _PAN),
    ("(?<=c)", "", 0.3, _HRAD),
    (f"(?<={_SOFT})", "", 2, _MUZ),
    (f"(?<={_SOFT}|tel)", "", 3, _STROJ),
    (f"(?<={_SOFT}|[lvz])", "", 0.5, _PISEN),
    ("(?<=ost)", "", 8, _KOST),
    ("(?<=[cčďťst])", "", 0.1, _KOST),
    (f"(?<={_CONSONANT})[eě]k", "k", 20, f"a? ovi? {_HRAD} ^i?"),
    (f"(?<={_CONSONANT})[eě]c", "c", 20, _MUZ),
    (f"(?<={_CONSONANT})e([lnsv])", r"\1", 0.1, _HRAD),
    (f"(?<={_CONSONANT})e([lns])", r"\1", 0.1, _PAN),
    (f"(?<={_CONSONANT})[eě]([ňvďš])", r"\1", 3, f"ěm! {_PISEN}"),
    (f"ů({_HARD})", r"o\1", 20, _HRAD),
    (f"ů({_SOFT})", r"o\1", 20, f"{_STROJ} í!"),
    (f"(?<={_HARD})a", "", 2, "y ^ě u ou | y # ách ami ám?"),
    ("(?<=ist)a", "", 20, "y ovi u ou | y é ů ech? ům? i!"),
    (f"(?<={_SOFT}|[aeiouy])a", "", 2, "i ě u ou y! | i ách ami ám? y! 0!"),
    (f"(?<={_CONSONANT}|i)[eě]", "", 2, f"{_PISEN} 0!"),
    ("(?<=ic)e", "", 20, "i í | e 0 ích emi ím?"),
    (f"(?<={_CONSONANT})[eě]", "", 0.3, "i ěm | ě i í ích ím?"),
    ("(?<=išt)ě", "", 40, "i ěm | ě i ích ím?"),
    ("(?<=[^i]c)e", "", 0.7, "i em ovi? | e i ů ích ům?"),
    (f"(?<={_CONSONANT})[eě]", "", 0.1, "ěte ěti ětem | ata at aty atech atům?"),
    ("(?<=[^k])o", "", 2, "a u em ^ě! | a # ech y ům?"),
    ("(?<=k)o", "", 2, "a u em ^e! | a # ách y ům?"),
    ("(?<=[ie])(?:um|o)", "", 20, "a u em | a í ích i"),
    ("(?<=[^ie])um", "", 4, "a u em | a # ech y ům?"),
    ("y", "", 1, "# ách ami ám?"),
    ("y", "", 0.7, "ů ech ům?"),
    ("(?<=[áeě]n|[^s]t|stv|ctv)í", "", 4, "ím | í ích ími"),
    ("í", "", 1, "ím ích ími ího ímu?"),
    ("ý", "", 1, "á é ou ého ém ým ých ými ^í ému?"),
    ("(?<=ov|in|sk|ck)á", "", 1, "é ou ých ými ým?"),
    ("dítě", "", 99, "dítěte dítěti dítětem | děti dětí dětmi dětech dětem"),
    ("člověk", "", 99, "člověka člověku člověkem | lidé lidi lidí lidmi lidech lidem"),
    ("^oko", "", 99, "oka oku okem | oči očí očima očích očím"),
    ("^ucho", "", 99, "ucha uchu uchem | uši uší ušima uších uším"),
    ("^ruka", "", 99, "ruky ruce ruku rukou | ruce rukou rukama rukách rukám"),
    ("^noha", "", 99, "nohy noze nohu nohou | nohy nohou nohama nohách nohám"),
    ("^(tý)?den", r"\1dn", 99, "e i u em | y ů í ech ům?"),
    ("^sníh", "sněh", 99, "u em"),
    ("přítel", "", 99, "přítele příteli přítelem | přátelé přátel přáteli přátele přátelům"),
)
_CZECH_VERBS = _classes(
    ("ovat", "", 90, f"{_after('u', _KRYJE)} {_after('ova', _PAST)} ován? ována? ováno?"),
    ("at", "", 6, f"á ají ám? áme? áte? áš? {_after('a', _PAST)} ej? ejte? án? ána? áno?"),
    ("(?<=[bmpvřl])at", "", 0.4, f"{_NESE} {_after('a', _PAST)}"),
    ("ázat", "", 30, f"{_after('áž', _NESE)} {_after('áza', _PAST)}"),
    ("it", "", 6, f"{_PROSI} {_after('i', _PAST)} te? ěn! ěna! ěno!"),
    ("([eě])t", "", 3, f"{_PROSI} ějí? {_after('ě', _PAST)} te?"),
    ("nout", "n", 90, f"{_NESE} {_after('u', _PAST)} i? ěte?"),
    ("(?<!n)out", "u", 9, f"{_KRYJE} {_PAST}"),
    ("ít", "i", 3, f"{_KRYJE} {_PAST}"),
    ("ýt", "y", 9, f"{_KRYJE} {_PAST}"),
    ("át", "", 0.5, f"{_after('a', _KRYJE)} {_after('á', _PAST)}"),
    (
        "^být",
        "",
        99,
        f"je jsou jsem jsme jste jsi není {_after('by', _PAST)} {_after('bud', _NESE)}",
    ),
    ("^mít", "m", 99, f"á ají ám? áme? áte? áš? {_after('ě', _PAST)}"),
    ("dát", "d", 30, f"á ají ám? áme? áte? áš? {_after('a', _PAST)} ej? ejte?"),
    ("jít", "", 99, f"{_after('jd', _NESE)} šel šla šli šlo? šly?"),
    ("jíst", "j", 99, f"{_PROSI} edí {_after('ed', _PAST)}"),
    ("chtít", "", 99, f"chce chtějí chci chceme chcete chceš {_after('chtě', _PAST)}"),
    ("mo(?:ci|ct)", "", 99, f"{_after('můž', _NESE)} mohou mohu {_after('moh', _PAST)}"),
    _czech_verb("jet", "jed", _NESE, "je"),
    _czech_verb("číst", "čt", _NESE, "čet"),
    _czech_verb("psát", "píš", _NESE, "psa"),
    _czech_verb("brát", "ber", _NESE, "bra"),
    _czech_verb("^stát", "stoj", _PROSI, "stá"),
    _czech_verb("spát", "sp", _PROSI, "spa"),
    _czech_verb("smát", "smě", _KRYJE, "smá"),
    _czech_verb("nést", "nes", _NESE, "nes"),
    _czech_verb("vést", "ved", _NESE, "ved"),
    _czech_verb("vézt", "vez", _NESE, "vez"),
    _czech_verb("lézt", "lez", _NESE, "lez"),
    _czech_verb("růst", "rost", _NESE, "rost"),
    _czech_verb("péc[ti]", "peč", _NESE, "pek"),
    _czech_verb("téc[ti]", "teč", _NESE, "tek"),
    _czech_verb("vzít", "vezm", _NESE, "vza"),
    _czech_verb("řít", "ř", _NESE, "ře"),
    _czech_verb("říc[ti]", "řekn", _NESE, "řek"),
    negation="ne",
)
_CZECH_CHANGES = [
    (r"(k|h|g)ech$", r"\1^ích"),
    (r"sk\^í$", "ští"),
    (r"ck\^í$", "čtí"),
    (r"k\^", "c"),
    (r"ch\^", "š"),
    (r"[gh]\^", "z"),
    (r"r\^", "ř"),
    (rf"(?<=[^rl]|[aáeéiíouůy][rl])(?<={_CONSONANT})([bklmnrv])#", r"ě\1#"),
    (r"(?<=[bdfmnptv])ě(?=[bklmnrv]#)", "e"),
    (r"[\^#]", ""),
    (r"ď(?=[ěií])", "d"),
    (r"ť(?=[ěií])", "t"),
    (r"ň(?=[ěií])", "n"),
    (r"(?<![bdfmnptv])ě", "e"),
]

# Latvian. `^` palatalises the consonant before it.
_TEVS, _MASA = "a am u ā | i u iem us os", "as ai u ā | as u ām ās"
_DEFINITE = "ais ajam o ajā ie ajiem ajos ajai ajām ajās"
_LABS = f"a am u ā i iem us os as ai ām ās {_DEFINITE}"
_LATVIAN_TENSES = "ja ju? ji? jām? jāt? s šu? sim? siet? tu jis jusi juši ts ta ti"
_LATVIAN = _classes(
    ("(?<![iu])[sš]", "", 3, _TEVS),
    ("(?<![iu])[sš]", "", 1, _LABS),
    ("(?<=īg|isk|āl|ēj|ain|ot|īt|ēt)[sš]", "", 5, _LABS),
    ("(?<=[lnstvr])s", "", 0.2, "ij i ī | is ^u īm īs"),
    ("ais", "", 30, f"ā ās {_DEFINITE}"),
    ("is", "", 3, "^a im i ī | ^i ^u ^iem ^us ^os"),
    ("us", "", 3, "um u ū | i u us iem os"),
    ("(?<=n)s", "", 0.2, "im i ī | ^i ^u ^iem ^us ^os"),
    ("a", "", 3, _MASA),
    ("e", "", 3, "es ei i ē | es ^u ēm ēs"),
    ("i", "", 1, "u iem us os"),
    ("as", "", 4, "u ām ās"),
    ("es", "", 4, "^u ēm ēs"),
) + _classes(
    ("([āēoī])t", r"\1", 3, f"0 jam? jat? {_LATVIAN_TENSES}"),
    ("īt", "", 6, f"a u? i? ām? āt? iet? {_after('ī', _LATVIAN_TENSES)}"),
    ("(?<=in)āt", "", 20, f"a u? i? ām? iet? {_after('ā', _LATVIAN_TENSES)}"),
    ("ēt", "", 1, f"0 u? i? am? at? iet? {_after('ē', _LATVIAN_TENSES)}"),
    ("([āēoī])ties", r"\1", 3, "jas jos? jamies? jaties? jās jāmies? sies tos jies jusies"),
    ("īties", "", 6, "ās os? āmies? āties? ījās īsies ītos ījies ījusies"),
    ("(?<![āēoī])t", "", 1, "0 u? am? at? a ām? āt? s tu is usi uši"),
    ("^būt", "", 99, "ir nav esmu esi esam esat bija biju bijām būs būtu bijis bijusi"),
    negation="ne",
)
_LATVIAN_CHANGES = [
    *((f"{plain}\\^", soft) for plain, soft in [("sn", "šņ"), ("zn", "žņ"), ("ln", "ļņ")]),
    *((f"{plain}\\^", soft) for plain, soft in zip("cdlnstz", "čžļņššž", strict=True)),
    (r"([bmpv])\^", r"\1j"),
    (r"\^", ""),
]

# Finnish. `-` weakens the stem's last consonant and `+` strengthens it; `=` doubles a vowel, and
# capitals follow vowel harmony.
_WEAK_CASES = "n ssA stA llA ltA lle ksi?"


def _finnish(weak: str, strong: str, weak_plural: str, others: str) -> str:
    """`others` start with the singular's partitive and illative."""
    partitive, illative, *plurals = others.split()
    singular = f"{_after(weak, _WEAK_CASES)} {_after(strong, 'nA nsA? ni? si? mme?')}"
    plural = f"{weak}t {_after(weak_plural, _WEAK_CASES[2:])} {' '.join(plurals)}"
    return f"{singular} {partitive} {illative} | {plural}"


def _finnish_verb(weak: str, strong: str, past: str, others: str) -> str:
    persons = "n t mme tte"
    return f"{_after(weak, persons)} {weak or 0} {strong}vAt {past} {past}vAt {strong}mAAn {others}"


_FINNISH = _classes(
    ("(?<=[^aeiouyäö][ouyö])", "", 3, _finnish("-", "", "-i", "A =n jen jA ihin inA?")),
    ("(?<=[aeiouyäö][aeiouyäö])", "", 3, _finnish("", "", "<i", "tA h=n <iden <itA <ihin")),
    (
        "(?<=[^aeiouyäö][aä])",
        "",
        2,
        _finnish("-", "", "-<Oi", "A =n <Ojen <OjA <Oihin <Oiden! <OitA!"),
    ),
    ("(?<=[^aeiouyäö][aä])", "", 2, _finnish("-", "", "-<i", "A =n <ien <iA <iin")),
    ("(?<=[^aeiouyäö]i)", "", 3, _finnish("-", "", "-<ei", "A =n en <ejA <eihin")),
    ("(?<=[^aeiouyäö])i", "", 0.5, _finnish("e-", "e", "i-", "eA een ien iA iin")),
    ("(?<=[hlnrs])i", "", 0.5, _finnish("e", "e", "i", "tA een ten iA iin")),
    ("si", "", 0.5, _finnish("de", "te", "si", "ttA teen sien siA siin")),
    ("nen", "s", 30, _finnish("e", "e", "i", "tA een ten iA iin")),
    ("(?<=[eouyö])s", "", 3, _finnish("kse", "kse", "ksi", "stA kseen sten ksien ksiA ksiin")),
    ("(?<=uu|yy|eu|ey)s", "", 30, _finnish("de", "te", "ksi", "ttA teen ksien ksiA ksiin")),
    ("(?<=[aäi])s", "", 3, _finnish("+=", "+=", "+i", "stA +=seen +iden +itA +isiin")),
    ("e", "", 3, _finnish("e+e", "e+e", "e+i", "ettA e+eseen e+iden e+itA e+isiin")),
    ("in", "", 3, _finnish("i+me", "i+me", "i+mi", "intA i+meen i+mien i+miA i+miin")),
    ("(?<=[^aeiouyäö])", "", 0.5, _finnish("i", "i", "ei", "iA iin ien ejA")),
    ("(?<=[aeiouyäö])[aä]", "", 1, _finnish_verb("-", "", "<i", "= i! nUt neet -tAAn -ttU")),
    ("d[aä]", "", 6, _finnish_verb("", "", "0", "nUt neet dAAn tU")),
    (
        "(?<=([lnr]))\\1[aä]|(?<=s)t[aä]",
        "",
        1,
        _finnish_verb("e", "e", "i", "ee lUt! sUt! lAAn! tU"),
    ),
    ("(?<=[aeiouyäö])t[aä]", "", 1, _finnish_verb("+A", "+A", "+si", "+AA! nnUt nneet tAAn ttU")),
)
_VOWEL = "[aeiouyäö]"
_GRADES = [
    *(("kk", "k"), ("pp", "p"), ("tt", "t"), ("nk", "ng"), ("mp", "mm")),
    *(("lt", "ll"), ("nt", "nn"), ("rt", "rr"), ("t", "d"), ("p", "v")),
]
_FINNISH_CHANGES = [
    *((rf"(?<![st]){strong}({_VOWEL})-", rf"{weak}\1") for strong, weak in _GRADES),
    (rf"(?<![st])k({_VOWEL})-", r"\1"),
    *((rf"(?<![skpt]){weak}({_VOWEL})\+", rf"{strong}\1") for strong, weak in _GRADES[:-1]),
    (r"[-+](?=[^-+]*$)", ""),
    (rf"({_VOWEL})(h?)=", r"\1\2\1"),
    (r"uo<", "o"),
    (r"yö<", "ö"),
    (r"ie<", "e"),
    (rf"{_VOWEL}<", ""),
    *((rf"(?<=[aou][^äöy]*){vowel}", vowel.lower()) for vowel in "AOU"),
    *zip("AOU", "äöy", strict=True),
]

GRAMMARS = {
    "cs": Grammar(_CZECH_NOUNS + _CZECH_VERBS, _CZECH_CHANGES),
    "lv": Grammar(_LATVIAN, _LATVIAN_CHANGES),
    "fi": Grammar(_FINNISH, _FINNISH_CHANGES),
}
