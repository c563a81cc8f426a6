"""The regular declensions and conjugations of Czech, Latvian and Finnish.

They say which forms a base form could have. Which class it has is told by the words that a model
knows; see `paradigms`. A class that weighs less than a twelfth of another needs known forms.

A class is a pattern for the base form's end, what replaces that in the stem, a weight for how
common the class is there, and the endings. `0` is the empty ending; one with `?` is rare, and one
with `!` counts only if the form is known. A noun has its plural after a bar. A language's
sound changes then apply in order.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from fairseq_plugins.text.languages import base_language

_Row = tuple[str, str, float, str]


class InflectionClass(NamedTuple):
    pattern: str
    stem: str
    weight: float
    endings: str
    negation: str = ""  # a prefix that each form may have


class Grammar(NamedTuple):
    classes: list[InflectionClass]
    sound_changes: list[tuple[str, str]]
    never_negated: str = "(?!)"  # a pattern for the start of such forms
    prepositions: str = ""  # In a term, they and the words after them do not inflect.
    has_compounds: bool = False  # which inflect as their last part does


def _classes(*rows: _Row, negation: str = "") -> list[InflectionClass]:
    return [InflectionClass(*row, negation) for row in rows]


# Czech. `^` softens the consonant before it, `#` is an empty ending that may split a cluster, and
# `~` makes the imperative's stem.
_HARD, _SOFT, _CONSONANT = "[bdfghklmnprstvxz]", "[cčďjňřšťž]", "[bcčdďfghjklmnňprřsštťvxzž]"
_HRAD, _PAN = "u em ^ě! a! | y ů ech ům?", "a ovi em u! | ^i y ů ech? ům? ové? é!"
_STROJ, _MUZ = "ě i ěm | ě i ů ích ům?", "ě i ěm ovi? | ě i ů ích? ům? ové! é!"
_PISEN, _KOST = "ě i í | ě í ích ěmi ím?", "i í | i í ěch mi ěm? ích! ěmi!"
_PAST = "l la li lo? ly?"
_PROSI, _NESE = "í ím? íme? íte? íš?", "e ou u? eme? ete? eš?"
_KRYJE = "je jí ji? jeme? jete? ješ? j? jte?"


def _after(stem: str, endings: str) -> str:
    return " ".join(stem + ending for ending in endings.split())


def _czech_verb(infinitive: str, present: str, endings: str, past: str) -> _Row:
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
    (r"(?<=[úo]č|\br)et", "t", 99, _HRAD),
    ("(?<=[áoí]j)em", "m", 99, _HRAD),
    ("(?<=pl)něk", "ňk", 999, _HRAD),
    ("(?<=i[sz]m|vir|cykl|rytm)us", "", 99, _HRAD),
    ("(?<=předsed|hrdin|koleg|starost)a", "", 99, "y ovi u ou | y ové ů ech? ům?"),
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
    ("á", "", 1, "é ou ých ými ým?"),
    ("é", "", 1, "ého ém ým á ých ými ému?"),
    ("dítě", "", 99, "dítěte dítěti dítětem | děti dětí dětmi dětech dětem"),
    ("člověk", "", 99, "člověka člověku člověkem | lidé lidi lidí lidmi lidech lidem"),
    ("^oko", "", 99, "oka oku okem | oči očí očima očích očím"),
    ("^ucho", "", 99, "ucha uchu uchem | uši uší ušima uších uším"),
    ("^ruka", "", 99, "ruky ruce ruku rukou | ruce rukou rukama rukách rukám"),
    ("^noha", "", 99, "nohy noze nohu nohou | nohy nohou nohama nohách nohám"),
    ("^(tý)?den", r"\1dn", 99, "e i u em | y ů í ech ům?"),
    ("^rok", "", 99, "roku roce rokem | roky roků let lety letech letům?"),
    ("^sníh", "sněh", 99, "u em"),
    ("přítel", "", 99, "přítele příteli přítelem | přátelé přátel přáteli přátele přátelům"),
)
_CZECH_VERBS = _classes(
    ("ovat", "", 90, f"{_after('u', _KRYJE)} {_after('ova', _PAST)} ován? ována? ováno?"),
    ("at", "", 6, f"á ají ám? áme? áte? áš? {_after('a', _PAST)} ej? ejte? án? ána? áno?"),
    ("(?<=[bmpvřl])at", "", 0.4, f"{_NESE} {_after('a', _PAST)}"),
    ("ázat", "", 30, f"{_after('áž', _NESE)} {_after('áza', _PAST)}"),
    ("it", "", 6, f"{_PROSI} {_after('i', _PAST)} ~te? ěn! ěna! ěno!"),
    ("([eě])t", "", 3, f"{_PROSI} ějí? {_after('ě', _PAST)} ~te?"),
    ("(?<=[aeiouy])nout", "n", 90, f"{_NESE} {_after('u', _PAST)} ~te?"),
    ("(?<![aeiouy])nout", "", 90, f"{_after('n', _NESE)} {_PAST} nul? nula! nuli! ni? něte?"),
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
    _czech_verb("jmout", "jm", _NESE, "ja"),
    _czech_verb("slat", "šl", _NESE, "sla"),
    _czech_verb("(?<=do|zů|pře|v|na|při)stat", "stan", _NESE, "sta"),
    _czech_verb("(?<=za)čít", "čn", _NESE, "ča"),
    _czech_verb("klást", "klad", _NESE, "klad"),
    _czech_verb("vědět", "v", f"{_PROSI} ědí", "vědě"),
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

# Latvian. `^` palatalises the consonant before it, and `>` makes the debitive.
_TEVS, _BRALIS = "a am u ā | i u iem us os", "im i ī | ^i ^u ^iem ^us ^os"
_SIRDS = "ij i ī | is ^u īm īs"
_DEFINITE = "ais ajam o ajā ā ās ajai ie ajiem ajos os ajām ajās"
_INDEFINITE = "a am u ā i iem us os as ai ām ās"
_LABS = f"{_INDEFINITE} {_DEFINITE} āks? āka? āku? āki? ākas? ākais! ākā! āko! ākie!"


def _latvian_verb(pattern: str, weight: float, parts: str) -> Iterator[_Row]:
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
        _after(present, f"{a}m? {a}t? ot? {a}ms? {a}ma?"),
        _after(past, "a u? i? ām? āt?"),
        _after(done + hard, "usi uši ušas?"),
        _after(future, "s šu? si? sim? siet?"),
        _after(stem, "tu ts ta ti tas to? tā? tās? tais? tie? tiem! tajā!"),
    ]
    reflexive = [
        f"{you}ies? {you}ieties? {done}{soft}ies {stem}tos",
        _after(present, f"{a}s {a}s> os? {a}mies? {a}ties? oties?"),
        _after(past, "ās os? āmies? āties?"),
        _after(done + hard, "usies ušies ušās?"),
        _after(future, "sies šos? simies? sieties?"),
    ]
    yield f"(?:{pattern})t", "", weight, " ".join(active)
    yield f"(?:{pattern})ties", "", weight, " ".join(reflexive)


def _latvian_roots(roots: str) -> Iterator[_Row]:
    """Verbs whose stems must be learnt. They may have any prefix."""
    for parts in roots.split(","):
        yield from _latvian_verb(_LATVIAN_PREFIX + parts.split()[0], 99, parts)


_LATVIAN_PREFIX = r"(?<=\b(?:ne)?(?:aiz|ap|at|ie|iz|no|pa|pār|pie|sa|uz){0,2})"
_LATVIAN_ADJECTIVES = (
    "ātr|augst|aukst|balt|biez|brīv|brūn|ciet|dārg|ērt|gar|grūt|īs|jaun|karst|lab|lēn|lēt|liel|maz|"
    "meln|mīkst|mitr|pareiz|plān|plat|sarkan|saus|sīk|silt|skaist|slapj|smag|smalk|šaur|tīr|vec|"
    "viegl|zem|zil"
)
_LATVIAN_NOUNS = _classes(
    ("(?<![iuae])s|š", "", 3, _TEVS),
    ("(?<![iuae])s|š", "", 0.2, _LABS),
    (r"(?<=\w\w(?:īg|isk|ain|īv|oš|ēm|ām|āl|ār|[^n]am|bil|ern))s", "", 50, _LABS),
    (r"(?<=\w\w(?:[oīē]t|ināt|[^ei]en)|[ļšž]|[lmn]g)[sš]", "", 2, _LABS),
    ("(?<=š|viet|kop|ār|vid|pēd|reiz|tn|kārt|daļ)ējs", "ēj", 50, _LABS),
    (rf"(?<=\b(?:ne)?(?:{_LATVIAN_ADJECTIVES}))[sš]", "", 50, _LABS),
    ("(?<=[cdlnstvr])s", "", 0.1, _SIRDS),
    (r"(?<=valst|bals|vēst|debes|\bac|\baus|zos)s", "", 99, _SIRDS.replace("^", "")),
    ("(?<=sird|nakt|pirt|pil|ziv|gov|ugun|krāsn|telt|klint|smilt|asin|kūt)s", "", 99, _SIRDS),
    ("(?<=ūden|akmen|ruden|ziben|asmen|sāl)s", "", 99, _BRALIS),
    (r"(?<=\bsun|mēnes)s", "", 99, f"^a {_BRALIS}"),
    ("ais", "", 30, _DEFINITE),
    ("(?<=[^aeiou])ā", "", 3, "ās ajai o ajā | ās o ajām ajās"),
    ("(?<!a)is", "", 3, f"^a {_BRALIS}"),
    ("(?<=vies|tēt|skat)is", "", 99, f"a {_BRALIS.replace('^', '')}"),
    ("(?<=durv|smilt|ļaud)is", "", 99, "^u īm īs"),
    ("(?<=brokast)is", "", 99, "u īm īs"),
    ("us", "", 3, "um u ū | i u us iem os"),
    ("a", "", 3, "as ai u ā am! | as u ām ās"),
    ("e", "", 3, "es ei i ē | es ^u ēm ēs"),
    (r"(?<=[^k]st|[bfg]āz|\bmut|\bpas|\bkas|f)e", "", 99, "es ei i ē | es u ēm ēs"),
    ("(?<=šan)ās", "", 99, "os"),
    # Only plural.
    ("i", "", 1, "u iem us os"),
    ("as", "", 4, "u ām ās"),
    ("(?<!ti)es", "", 4, "^u ēm ēs"),
)
_LATVIAN_VERBS = _classes(
    # Second conjugation.
    *_latvian_verb("o", 3, "o oju o o oju"),
    *_latvian_verb("ā", 3, "ā āju ā ā āju"),
    *_latvian_verb("ē", 3, "ē ēju ē ē ēju"),
    *_latvian_verb("ī", 0.2, "ī īju ī ī īju"),
    # Third.
    *_latvian_verb("ī", 3, "ī u i a īju"),
    *_latvian_verb("(?<=in)ā", 50, "ā u i a āju"),
    *_latvian_verb("(?<=sa|slau|lo)cī", 99, "cī ku ki ka cīju"),
    *_latvian_verb("(?<=rau)dzī", 99, "dzī gu gi ga dzīju"),
    *_latvian_verb("ē", 0.1, "ē u i 0 ēju"),
    *_latvian_verb("(?<=var|grib|redz|dzird|tur|mīl|cer|tic|der|līdz)ē", 99, "ē u i 0 ēju"),
    *_latvian_verb("(?<=stāv|skan|slīd|peld|prec|kust|[kp]st|kšķ)ē", 99, "ē u i 0 ēju"),
    *_latvian_verb("(?<=sēd|gul)ē", 99, "ē ^u i ^ ēju"),
    *_latvian_verb("(?<=dzied|raud)ā", 99, "ā u i 0 āju"),
    # First.
    *_latvian_verb("k", 3, "k cu c c cu"),
    *_latvian_verb("g", 3, "g dzu dz dz dzu"),
    *_latvian_verb("(?<=[bmp])", 3, "0 ju 0 j u"),
    *_latvian_verb("z", 3, "z žu z ž zu"),
    *_latvian_verb("(?<=[aeiouāēīū])s", 3, "s žu d ž du"),
    *_latvian_verb("el", 3, "el eļu el eļ ēlu"),
    *_latvian_verb("[eē]r", 3, "ēr eru er er ēru"),
    *_latvian_verb("ir", 3, "ir iru ir ir īru"),
    *_latvian_verb("ur", 3, "ur uru ur ur ūru"),
    *_latvian_verb("au", 3, "au auju auj auj āvu"),
    *_latvian_verb("ie", 3, "ie eju ej ej ēju"),
    *_latvian_verb("ū", 3, "ū ūstu ūsti ūst uvu"),
    *_latvian_verb(r"\bpatik", 999, "patik patīku patīc patīk patiku"),
    *_latvian_roots(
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
    negation="ne",
)
_LATVIAN_CHANGES = [
    *((f"{plain}\\^", soft) for plain, soft in [("sn", "šņ"), ("zn", "žņ"), ("sl", "šļ")]),
    *((f"{plain}\\^", soft) for plain, soft in [("zl", "žļ"), ("ln", "ļņ"), ("ll", "ļļ")]),
    *((f"{plain}\\^", soft) for plain, soft in [("nn", "ņņ"), ("kst", "kš")]),
    *((f"{plain}\\^", soft) for plain, soft in zip("cdlnstz", "čžļņššž", strict=True)),
    (r"([bmpv])\^", r"\1j"),
    (r"\^", ""),
    (r"(.*)>", r"jā\1"),
]

# Finnish. `-` weakens the last syllable's consonant and `+` strengthens it, `<` drops a letter and
# `=` doubles a vowel, and capitals follow vowel harmony.
#
# A row has an example, a weight, a pattern with `/` where the stem ends, and the principal parts.
# In a pattern, `V` is a vowel and `C` a consonant. An indented line continues its row.
_V, _C = "[aeiouyäö]", "[^aeiouyäöAEIOUYÄÖ]"

# Genitive, partitive, illative and essive; then the plural's inessive, and its other forms.
_FINNISH_NOUNS = r"""
katto       3     C[ouyö]/            -n A =n nA | -issA jen jA ihin inA? iden! itA!
moto        0.2   V[kpt][ouyö]/       n A =n nA | issA jen jA ihin inA?
auto        99    auto/               n A =n nA | issA jen jA ihin inA?
palvelu     3     VC+e[lr][uy]/       n A =n nA | issA iden itA ihin
valtio      3     VC+[ie][oö]/        n tA =n nA | issA iden itA ihin inA?
työ         3     aa|ää|uu|yy|ii|ee|oo|[aouäö]i|yö|tie|\bC*uo/
                                      n tA h=n nA | <issA <iden <itA <ihin
maa         99    maa|pää/            n tA h=n nA | <issA <iden <itA <ihin
takuu       9999  VC+ee|vapaa|harmaa|vakaa|takuu|vastuu|paluu/
                                      n tA seen nA | <issA <iden <itA <isiin
idea        999   idea|itea/          n A =n nA | <OissA <Oiden <OitA <Oihin
jalka       3     (?<!(?<!V)[ou]V?C*)Ca/
                                      -n A =n nA | -<OissA <Ojen <OjA <Oihin
koira       3     (?<!V)[ou]V?C+a|Cä/ -n A =n nA | -<issA <ien <iA <iin <inA?
suola       0.2   Ca/                 -n A =n nA | -<OissA <Ojen <OjA <Oihin
ihana       0.2   Ca/                 -n A =n nA | -<issA <ien <iA <iin
ongelma     50    VC+V+(l?m|v|(?<!i)j)a/
                                      n A =n nA | <issA <ien <iA <iin <inA?
lukija      50    VC+(ij|V[lnr]|ikk)[aä]|Cia/
                                      -n A =n nA | -<OissA -<Oiden -<OitA <Oihin
kysyntä     50    VC+([iy]ntä|[ou]nta|usta)/
                                      -n A =n nA | -<OissA <Ojen <OjA <Oihin
pankki      3     Ci/                 -n A =n nA | -<eissA en <ejA <eihin <einA? <eiden! <eitA!
muki        0.2   V[kpt]i/            n A =n nA | <eissA en <ejA <eihin
sappi       0.1   C/i                 e-n eA een enA | i-ssA ien iA iin
joki        99    \b(ov|kiv|nim|mäk|jok|onn|väk|ark|tuk)|järv|leht|täht|talv|henk|pilv|sorm|suom|
                  laht|hetk|retk|kärk|polv|sarv|siip|parv|torv|kaikk|putk|toim|lamp/i
                                      e-n eA een enA | i-ssA ien iA iin
kieli       99    \b(ään|un|tul)|kiel|miel|pien|suur|nuor|huol|puol|tuul|kaar|saar|vuor|juur|sien|
                  suon|nuol/i         en tA een enA | issA ten ien iA iin inA?
käsi        99    \b(uu|to|su)|kä|ve|vuo|kau|täy|lie|rei/si
                                      den ttA teen tenA | sissA sien siA siin sinA?
lapsi       99    lap/si              sen <stA seen senA | sissA <sten siA siin
mies        99    mie/s               hen stA heen henA | hissA sten hiA hiin
ihminen     99    mi/nen              sen stA seen senA | sissA sten siA siin sinA?
vastaus     3     [eouyö]/s           ksen stA kseen ksenA | ksissA sten ksien ksiA ksiin
oikeus      50    uu|yy|iu|(?<!kk)eu|(?<!st)ey|vapau|rakkau|sairau|rikkau|talou/s
                                      den ttA teen tenA | ksissA ksien ksiA ksiin
asiakas     3     [aäi]/s             +=n stA +=seen +=nA | +issA +iden +itA +isiin
kallis      0.2   [aäi]/s             =n stA =seen =nA | issA iden itA isiin
lihas       0.2   [aäi]/s             ksen stA kseen ksenA | ksissA sten ksiA ksiin
laite       3     [^i]e/              +en ttA +eseen +enA | +issA +iden +itA +isiin
amme        0.2   Ce/                 en ttA eseen enA | issA iden itA isiin
puhelin     3     i/n                 +men ntA +meen +menA | +missA +mien nten? +miA +miin
olut        99    \bolu|ohu|lyhy|kevy/t
                                      en ttA een enA | issA iden itA isiin
jäsen       3     sen|mmen|emen|kel|vel|sar/
                                      +en tA +een +enA | +issA +ten +iA +iin
tytär       3     t[aä]/r             +ren rtA +reen +renA | +rissA +rien +riA +riin
kevät       99    kevä/t              =n ttA =seen =nA | issA iden itA isiin
golf        0.2   C/                  in iA iin inA | eissA ien ejA eihin
Martin      999   \b\p{Lu}\w*C(?<!nen|s)/
                                      in iA iin inA | eissA ien ejA
"""
_FINNISH_ADJECTIVES = r"""
korkea      50    e[aä]|ainoa/        n A =n nA | <issA <iden <itA <isiin <inA?
punainen    99    /nen                sen stA seen senA | sissA sten siA siin sinA?
työtön      50    t[oö]/n             +mAn ntA +mAAn +mAnA | +missA +mien +miA +miin
väsynyt     50    VC+V+[lnrs]?n|ll|ss/[uy]t
                                      een UttA eeseen eenA | eissA eiden eitA eisiin
"""
_FINNISH_PLURALS = r"""
tiedot      3     [ouyö]/t            issA +jen +jA +ihin
vaalit      3     i/t                 <eissA +en +<ejA +<eihin
markkinat   3     a/t                 <OissA +<Ojen +<OjA +<Oihin <Oiden! <OitA!
asetukset   3     ä|se/t              <issA +<ien +<iA +<iin
vaatteet    3     ee/t                <issA <iden <itA <isiin
"""
# I do, does, they do, I did, did, would do, has done, is done, has been done, and do!
_FINNISH_VERBS = r"""
sanoa       3     [ouyö]/[aä]         -n = vAt -in i isi nUt -tAAn -ttU kAA
uusia       3     Ci/[aä]             -n i vAt -n 0 si nUt -tAAn -ttU kAA
oppia       999   (ht|tt|[knl]k|pp|[lr][lms]|ts|aat)i|i(?=ä)/[aä]
                                      -n i vAt -n 0 si nUt -tAAn -ttU kAA
potea       3     [kt]e/[aä]          -n e vAt -<in <i <isi nUt -tAAn -ttU kAA
lukea       999   \b(lu|tu|pu|ha|ko|it|is|las|kos|käs|kul|sul|kyt)ke|lähte/[aä]
                                      -n e vAt -<in <i <isi nUt -tAAn -ttU kAA
tuntea      999   \btun/tea           nen tee tevAt sin si tisi tenUt netAAn nettU tekAA
ottaa       50    VC+[aä](?<!ma|pä)/[aä]
                                      -n = vAt -<in <i isi nUt -<etAAn -<ettU kAA
antaa       999   \bC*aV?C+a/a        -n = vAt -<oin <oi isi nUt -<etAAn -<ettU kAA
tietää      999   ([eiouyäö]|VC+a)[lnr]|ie|yy|öy|uu/t[aä][aä]
                                      tA-n tAA tAvAt sin si tAisi tAnUt te-tAAn te-ttU tAkAA
syödä       50    VV/d[aä]            n 0 vAt <in <i <isi nUt dAAn tU kAA
käydä       999   \bkä/ydä            yn y yvAt vin vi visi ynUt ydAAn ytU ykAA
tehdä       999   \b(te|nä)/hdä       en kee kevAt in ki kisi hnUt hdAAn htU hkAA
vuolla      0.2   \w\wl/l[aä]         en ee evAt in i isi lUt lAAn tU kAA
tulla       999   \btul|kuol|niel|VC+V?il/l[aä]
                                      en ee evAt in i isi lUt lAAn tU kAA
ajatella    999   VC+e/ll[aä]         +len +lee +levAt +lin +li +lisi llUt llAAn ltU lkAA
mennä       99    \b(men|pan)/n[aä]   en ee evAt in i isi nUt nAAn tU kAA
pestä       50    [aä]is|nous|pääs|pes/t[aä]
                                      en ee evAt in i isi sUt tAAn tU kAA
juosta      999   \bjuo/sta           ksen ksee ksevAt ksin ksi ksisi ssUt stAAn stU skAA
hypätä      50    VC+[aeouyäö]|\b([mt]aa|pae)/t[aä]
                                      +An +AA +AvAt +sin +si +Aisi nnUt tAAn ttU tkAA
bongata     3     VC+[aeouyäö]/t[aä]  An AA AvAt sin si Aisi nnUt tAAn ttU tkAA
tarvita     50    VC+V?i/t[aä]        tsen tsee tsevAt tsin tsi tsisi nnUt tAAn ttU tkAA
selvitä     3     VC+i/t[aä]          +An +AA +AvAt +sin +si +Aisi nnUt tAAn ttU tkAA
vanheta     10    VC+e/t[aä]          +nen +nee +nevAt +nin +ni +nisi nnUt tAAn ttU tkAA
"""
_OLLA = "on ovat " + _after("ol", "en et emme ette e in i ivat isi lut leet eva emaan")
_LOCAL_CASES = "ssA stA llA ltA lle ksi?"
_OWNED_CASES = "ssAAn? stAAn? llAAn? lleen? ssAni! stAni! llAni! ssAsi? stAsi? llAsi? llesi?"


def _finnish_rows(table: str, endings: Callable[[str], str]) -> Iterator[_Row]:
    for row in regex.split(r"\n(?=\S)", table.strip()):
        _, weight, pattern, parts = regex.sub(r"\|\n +", "|", row).split(maxsplit=3)
        stem, end = pattern.replace("V", _V).replace("C", _C).split("/")
        yield f"(?<={stem}){end}", "", float(weight), endings(parts)


def _finnish_plural(parts: str) -> str:
    inessive, *others = parts.split()
    return " ".join([_after(inessive.removesuffix("ssA"), _LOCAL_CASES), *others])


def _finnish_noun(parts: str) -> str:
    singular, plural = parts.split(" | ")
    genitive, partitive, illative, essive = singular.split()
    weak, strong = genitive.removesuffix("n"), essive.removesuffix("nA")
    endings = [
        singular,
        _after(weak, f"{_LOCAL_CASES} {_OWNED_CASES} mpi! mpAA! mmAn! mmAt!"),
        _after(strong, "nsA? ni? si? mme? nne!"),
        _after(illative.removesuffix("n"), "nsA? si?"),
        f"{partitive}si? {partitive}An! | {weak}t {_finnish_plural(plural)}",
    ]
    return " ".join(endings)


def _finnish_adjective(parts: str) -> str:
    """As a noun, but it seldom has a possessive suffix, and its number is not the source's."""
    endings = _finnish_noun(parts).replace(" |", "")
    return regex.sub(r"(nsA|ni|(?<!k)si|mme|An|en)\?", r"\1!", endings)


def _finnish_verb(parts: str) -> str:
    first, _, they, i_did, did, would, done, passive, been, _ = parts.split()
    weak, strong = first.removesuffix("n"), they.removesuffix("vAt")
    endings = [
        f"{parts} {weak or 0} {did}vAt {done.removesuffix('Ut')}eet {passive.removesuffix('An')}?",
        _after(weak, "t mme tte?"),
        _after(i_did.removesuffix("n"), "t? mme? tte?"),
        _after(would, "n? t? mme? vAt?"),
        _after(strong, "mAAn mAssA? mAllA? mAstA? mAttA? minen? mistA? misen?"),
        _after(strong, "vA? vAn? vAA? viA! vien!"),
        _after(been.removesuffix("U"), "iin AvA? Aisiin? UA? U-n? U-t? UnA! UjA!"),
    ]
    return " ".join(endings)


_FINNISH = _classes(
    *_finnish_rows(_FINNISH_NOUNS, _finnish_noun),
    *_finnish_rows(_FINNISH_ADJECTIVES, _finnish_adjective),
    *_finnish_rows(_FINNISH_PLURALS, _finnish_plural),
    *_finnish_rows(_FINNISH_VERBS, _finnish_verb),
    ("^olla", "", 9999, _OLLA),
)
_GRADES = [
    *(("kk", "k"), ("pp", "p"), ("tt", "t"), ("nk", "ng"), ("mp", "mm")),
    *(("lt", "ll"), ("nt", "nn"), ("rt", "rr"), ("t", "d"), ("p", "v")),
]
_FINNISH_CHANGES = [
    *((rf"(?<=[-aeiouyäöhlmnr]){strong}(\w)-", rf"{weak}\1") for strong, weak in _GRADES),
    (r"(?<=(?<!t)a|po)ika-", "ja-"),  # aika, ajan
    (r"(?<=[lps]u|ky)k([uy])-", r"v\1"),  # luku, luvun
    (r"(?<=[hlr])ke-", "je"),  # sulkea, suljen
    (rf"(?<={_V}({_V}))k\1-", r"'\1"),  # vaaka, vaa'an
    (rf"(?<={_V}|[lr])k(\w)-", r"\1"),
    *((rf"(?<=[aeiouyäöhlmnr]){weak}({_V})\+", rf"{strong}\1") for strong, weak in _GRADES[:-1]),
    # Most words with `v`, or with no consonant, keep that: `tarve` has `tarpeen`, but `terve` not.
    (r"(?<=\b(?:tar|var|lu|ta|le|re|ru|kai|kel|kii))v(\w)\+", r"p\1"),
    (r"(?<=\b(?:ko|ma|ta|pa|pel|hyl|kar|uh))([aeä])\+", r"k\1"),
    (r"[-+]", ""),
    (r"(?<=[aä])A(?=[Ai])", ""),  # vastaa, vastaisi
    *((rf"(?<=[aou][^äöy]*){vowel}", vowel.lower()) for vowel in "AOU"),
    *zip("AOU", "äöy", strict=True),
    (rf"({_V})(h?)=", r"\1\2\1"),
    (r"(?:u(o)|y(ö)|i(e))<", r"\1\2\3"),  # työ, töissä
    (r"\w<", ""),
    (r"(?<=rei)i(?=[kls])", "'i"),  # reikä, rei'issä
]

GRAMMARS = {
    "cs": Grammar(
        _CZECH_NOUNS + _CZECH_VERBS,
        _CZECH_CHANGES,
        never_negated="je$|není",
        prepositions="bez do k ke mezi na nad o od po pod podle pro proti před přes při s u v ve z "
        "za ze",
    ),
    "lv": Grammar(
        _LATVIAN_NOUNS + _LATVIAN_VERBS,
        _LATVIAN_CHANGES,
        never_negated="ir$|nav$|jā",
        prepositions="aiz ap ar bez caur līdz no pa par pēc pie pirms pret starp uz virs zem",
    ),
    "fi": Grammar(_FINNISH, _FINNISH_CHANGES, has_compounds=True),
}


def grammar_of(lang: str) -> Grammar:
    return GRAMMARS.get(base_language(lang), Grammar([], []))
