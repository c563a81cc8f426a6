"""Finnish, which has no genders.

`-` weakens the last syllable's consonant and `+` strengthens it, `<` drops a letter and `=` doubles
a vowel, and capitals follow vowel harmony.

A row has an example, a weight, a pattern with `/` where the stem ends, and the principal parts.
In a pattern, `V` is a vowel and `C` a consonant. An indented line continues its row.
"""

from collections.abc import Callable, Iterator

import regex

from fairseq_plugins.morphology.glossary.grammars.tables import Grammar, Row, after, classes

_V, _C = "[aeiouyäö]", "[^aeiouyäöAEIOUYÄÖ]"

# Genitive, partitive, illative and essive; then the plural's inessive, and its other forms.
_NOUNS = r"""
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
_ADJECTIVES = r"""
korkea      50    e[aä]|ainoa/        n A =n nA | <issA <iden <itA <isiin <inA?
punainen    99    /nen                sen stA seen senA | sissA sten siA siin sinA?
työtön      50    t[oö]/n             +mAn ntA +mAAn +mAnA | +missA +mien +miA +miin
väsynyt     50    VC+V+[lnrs]?n|ll|ss/[uy]t
                                      een UttA eeseen eenA | eissA eiden eitA eisiin
"""
_PLURALS = r"""
tiedot      3     [ouyö]/t            issA +jen +jA +ihin
vaalit      3     i/t                 <eissA +en +<ejA +<eihin
markkinat   3     a/t                 <OissA +<Ojen +<OjA +<Oihin <Oiden! <OitA!
asetukset   3     ä|se/t              <issA +<ien +<iA +<iin
vaatteet    3     ee/t                <issA <iden <itA <isiin
"""
# I do, does, they do, I did, did, would do, has done, is done, has been done, and do!
_VERBS = r"""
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
_OLLA = "on ovat " + after("ol", "en et emme ette e in i ivat isi lut leet eva emaan")
_CASES = ("Nom", "Gen", "Par", "Ill", "Ess", "Ine", "Ela", "Ade", "Abl", "All", "Tra")
_LOCAL_CASES = "ssA stA llA ltA lle ksi?"
_OWNED_LOCAL_CASES = (
    "ssA/ssAAn?/ssAni!/ssAsi? stA/stAAn?/stAni!/stAsi? llA/llAAn?/llAni!/llAsi? ltA "
    "lle/lleen?/llesi? ksi?"
)


def _rows(table: str, endings: Callable[[str], str]) -> Iterator[Row]:
    for row in regex.split(r"\n(?=\S)", table.strip()):
        _, weight, pattern, parts = regex.sub(r"\|\n +", "|", row).split(maxsplit=3)
        stem, end = pattern.replace("V", _V).replace("C", _C).split("/")
        yield f"(?<={stem}){end}", "", float(weight), endings(parts)


def _plural(nominative: str, parts: str) -> str:
    """The parts after the inessive show their case by their end."""
    inessive, *others = parts.split()
    ends = ("en", "[^n]A", "in", "nA")
    cells = ("/".join(own for own in others if regex.search(f"{end}[?!]?$", own)) for end in ends)
    stem = inessive.removesuffix("ssA")
    # A part that a row lacks is offered only if the model knows it.
    given = (cell or f"{stem}nA!" for cell in cells)
    return " ".join([nominative, *given, after(stem, _LOCAL_CASES)])


def _noun(parts: str) -> str:
    singular, plural = parts.split(" | ")
    genitive, partitive, illative, essive = singular.split()
    weak, strong = genitive.removesuffix("n"), essive.removesuffix("nA")
    owned = after(strong, "nsA? ni? si? mme? nne!").split()
    owned_illative = after(illative.removesuffix("n"), "nsA? si?").split()
    cells = [
        [".", *owned],
        [genitive, *owned],
        [partitive, *after(partitive, "si? An!").split()],
        [illative, *owned_illative],
        [essive],
        *([weak + own for own in cell.split("/")] for cell in _OWNED_LOCAL_CASES.split()),
    ]
    comparatives = after(weak, "mpi! mpAA! mmAn! mmAt!")
    return f": {' '.join(map('/'.join, cells))} {comparatives} | {_plural(f'{weak}t', plural)}"


def _adjective(parts: str) -> str:
    """As a noun, but it seldom has a possessive suffix."""
    return regex.sub(r"(nsA|ni|(?<!k)si|mme|An|en)\?", r"\1!", _noun(parts))


def _verb(parts: str) -> str:
    first, _, they, i_did, did, would, done, passive, been, _ = parts.split()
    weak, strong = first.removesuffix("n"), they.removesuffix("vAt")
    endings = [
        f"{parts} {weak or 0} {did}vAt {done.removesuffix('Ut')}eet {passive.removesuffix('An')}?",
        after(weak, "t mme tte?"),
        after(i_did.removesuffix("n"), "t? mme? tte?"),
        after(would, "n? t? mme? vAt?"),
        after(strong, "mAAn mAssA? mAllA? mAstA? mAttA? minen? mistA? misen?"),
        after(strong, "vA? vAn? vAA? viA! vien!"),
        after(been.removesuffix("U"), "iin AvA? Aisiin? UA? U-n? U-t? UnA! UjA!"),
    ]
    return " ".join(endings)


_CLASSES = [
    *classes("NOUN", *_rows(_NOUNS, _noun)),
    *classes("ADJ", *_rows(_ADJECTIVES, _adjective)),
    *classes("NOUN", *_rows(_PLURALS, lambda parts: f": | {_plural('.', parts)}")),
    *classes("VERB", *_rows(_VERBS, _verb), ("^olla", "", 9999, _OLLA)),
]
_GRADES = [
    *(("kk", "k"), ("pp", "p"), ("tt", "t"), ("nk", "ng"), ("mp", "mm")),
    *(("lt", "ll"), ("nt", "nn"), ("rt", "rr"), ("t", "d"), ("p", "v")),
]
_CHANGES = [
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

GRAMMAR = Grammar(
    _CLASSES,
    _CHANGES,
    cases=_CASES,
    object_cases=("Nom", "Gen", "Par"),
    singular_verb=r"\w+(?:([aeiouyäö])\1|[^aeiouyäö]i|n[uy]t)$",
    plural_verb=r"\w+(?:v[aä]t|eet)$",
    agreeing_attribute=r"\p{Ll}+[aeiouyäös]$(?<![sl][slt][aä]|lle)",
    head_comes_last=True,
    has_compounds=True,
)
