"""What we know about each language."""

import re
from dataclasses import dataclass
from functools import cache

from fairseq_plugins.text.errors import InputError


@dataclass(frozen=True)
class Conventions:
    """The defaults are the general rule, for languages that are not listed."""

    # Only those that are no word without their full stop. A lower-case one may be capitalised.
    abbreviations: str = "dr etc prof"
    # Split off after an apostrophe.
    clitics: str = ""
    # Verbs after which `, "` opens a quotation, where a comma otherwise comes before its end.
    reporting_verbs: str = ""
    # Quotation marks that do nothing else; the others are told by their place.
    opening_quotes: str = ""
    closing_quotes: str = ""
    space_before_percent: bool = False

    # The tokeniser does not read the rest, so they may change without harm to stored models.
    # Abbreviations that never end a sentence, and those that end none before a number.
    titles: str = "dr prof"
    before_numbers: str = ""
    ordinals_have_stops: bool = False
    # Words that start many sentences and few names.
    sentence_openers: str = ""
    # Articles, prepositions and conjunctions, which Title Case may leave in lower case.
    function_words: str = ""
    prepositions: str = ""
    auxiliaries: str = ""
    determiners: str = ""
    articles: str = ""
    no_articles: bool = False  # Without either, it is not known whether the language has any.
    plural: str = "(?!)"  # a pattern for the words that may be a plural noun
    name_endings: str = ""  # the cases of a foreign man's name
    # Patterns for the start of the words for 0, 1, 2 and so on, and of the words for signs.
    number_words: str = ""
    sign_names: str = ""
    large_numbers: str = ""  # the same for other words that may be translated as digits
    sentence_with_number: str = ""  # to try whether a model copies one
    # A pattern for the end of a verb's base form.
    infinitive: str = "(?!)"
    # A pattern for what a language model says about its task, when it should only translate.
    remarks: str = "(?!)"
    # Patterns for the words of each way to say `you`, and of each gender or number that a word
    # may owe to another clause.
    forms_of_address: tuple[str, ...] = ()
    agreement: tuple[tuple[str, ...], ...] = ()
    clause_openers: str = "(?!)"  # a pattern for conjunctions and relative pronouns
    early_verbs: bool = False  # A verb follows its subject, and does not wait for the clause's end.


_CONVENTIONS = {
    "en": Conventions(
        abbreviations="Mr Mrs Ms Messrs Dr Prof Rev Hon St Mt Jr Sr Gen Col Lt Sgt Capt Maj Gov "
        "Sen Rep Inc Ltd Co Corp Bros Dept Ave Blvd Jan Feb Apr Aug Sept Oct Nov Dec "
        "approx etc incl vs",
        early_verbs=True,
        clitics="s m d re ve ll",
        reporting_verbs="said says say saying added adding wrote writes asked replied",
        opening_quotes="“‘",
        closing_quotes="”",
        titles="Mr Mrs Ms Messrs Dr Prof Rev Hon Mt Gen Col Lt Sgt Capt Maj Gov Sen Rep Pres Fr "
        "Cpl Pvt Adm Cmdr Supt approx incl vs cf e.g i.e",
        before_numbers="no nos fig figs vol ch sec art p pp ca est ext tel op mar jun jul sep",
        sentence_openers="a an the this that these those there here he she it we they you i his "
        "her its our their my your but however then when what why how who if after some many "
        "several two three four five people for in on at as so and not no now please",
        function_words="a an the and or but nor as at by for from in into of off on onto over per "
        "than to up upon via vs with about without under between after before",
        prepositions="about above across against along among around at behind below beneath beside "
        "between by during for from in inside into near of off on onto outside over past through "
        "to toward towards under upon with within without",
        auxiliaries="is are was were has have had will would can could does did",
        articles="a an the",
        determiners="a an the his her their its my your our",
        plural=r"\w+[^isu']s|people|men|women|children|feet|new|more|other",
        number_words=r"zero one\b|first two|second|both three|third four five|fifth six seven "
        "eight nin(e|th) ten eleven twel",
        sign_names="$=dollar €=euro £=pound %=per.?cent °=degree",
        sentence_with_number="A man with the number {} is running.",
        large_numbers=r"\w+teen twenty thirt fort fift hundred thousand [mb]illion dozen half "
        "quarter noon midnight decade centur",
        remarks=r"\b(?:(?<=\w )translations?\b|translation:|translating\b|as an AI\b"
        r"|(?<=to |ot |['’]t |be )translated?\b"
        r"|I (?:apologi[sz]e|can(?:no|['’])t (?:help|assist|provide|fulfill?))"
        r"|I(?: am|['’]m) (?:sorry, (?:but|I can)|unable|not able)|please (?:note|provide))",
    ),
    "cs": Conventions(
        abbreviations="aj apod atd atp č čl doc dr hod ing kpt mil mj mjr mld např odst plk popř "
        "pozn prof př resp roč Sb spol str sv tel tis tj tzn tzv ul vč zn Bc Mgr JUDr MUDr PhDr "
        "RNDr CSc Inc Jr",
        closing_quotes="“",
        space_before_percent=True,
        titles="doc dr ing kpt mj mjr např plk popř prof resp sv tj tzn tzv ul vč Bc Mgr JUDr MUDr "
        "PhDr RNDr",
        before_numbers="č čl odst str tel r s max min cca obr tab",
        ordinals_have_stops=True,
        no_articles=True,
        number_words=r"nul jed(en|n(a|o|é|u|ou|oho|om|omu|ím))\b|prvn dv(a|ě|ou|ěma)\b|dvoj|druh "
        r"tř(i|í|ech|em|emi)\b|troj|třet čt(yř(?!ic)|veř|vrt) pět|pát šest(?!n) sedm(?!n|d) "
        r"osm(?!n|d) dev(ět|ít|át) des(et|ít|át) jedenáct dvanáct",
        sign_names="$=dolar €=eur £=lib(er|r) %=procent °=stup",
        sentence_with_number="Muž s číslem {} běží.",
        large_numbers=r"\w+(náct|cet|cát|desát) st[oaě]\b set\b tisíc mili půl čtvrt",
        name_endings="a ovi em e",
        infinitive="[aáeěiíuyýc]t|(?<!o)st",
        early_verbs=True,
        remarks=r"nem(ohu|ůžu) (vám |to |s tím |tento text )*(pomoci|přeložit)"
        r"|zde je překlad|^překlad:",
        clause_openers=r"a|ale|avšak|nebo|ani|že|(a|kdy)by\w*|kter\w+|kd\w+|co|což|jak\w*|proč|kam"
        r"|proto(že)?|takže|pokud|jestli(že)?|zda|než|až|aniž|ačkoli\w?|zatímco|přičemž|neboť|i"
        r"|je[nhj]\w*ž|jež|dokud|přestože|tak|pak",
        forms_of_address=(
            r"(?i)t(ě|ebe|obě|ebou)|tv(ůj|oj\w+|á|é|ou|ým|ého|ému|ém|ých)|jsi|s[ei]s|(a|kdy)?bys"
            r"|(?!spíš|nejspíš)\w{2,}[eí]š|(m|d|zn|děl|udělá|nem)áš",
            r"(?i)vy|vás|vámi?|váš|vaš\w+|(ne)?jste|(a|kdy)?byste|\w+[áeěíjďť]te",
        ),
        agreement=(
            (
                r"\w+[aeěiuydhks]l",
                r"\w+[aeěiuydhksš]la",
                r"\w+[aeěiuydhksš]lo",
                r"\w+[aeěiuydhksš]l[iy]",
            ),
            ("on|ho|jej|něj|mu|němu|ním|jeho", "ona|j[ií]|n[ií]|její\\w*", "oni|jim|nimi?|jejich"),
        ),
    ),
    "de": Conventions(
        titles="dr prof bzw ca evtl ggf inkl sog vgl zzgl bspw Hr Fr St Nr Mr Mrs Ms Mio Mrd",
        before_numbers="abs art tel",
        remarks=r"(ich kann|kann ich) (\w+ ){0,4}nicht (übersetzen|helfen)"
        r"|hier ist die übersetzung|^übersetzung:",
        clause_openers=r"und|aber|oder|sondern|denn|doch|dass|weil|wenn|ob|obwohl|als|wie|wo|was"
        r"|da|damit|um|während|bevor|nachdem|bis|indem|so|sodass|also|dann|wobei|warum|welche\w?",
        ordinals_have_stops=True,
        forms_of_address=(
            r"(?i)du|dich|dir|dein\w{0,2}|(?!meist|zumeist)\w+[nlhßb]st(?<!selbst)(?<!sonst)(?<!kunst)(?<!dienst)",
            r"Sie|Ihnen|Ihr(e\w?)?",
            r"(?i)euch|euer|eure\w?|könnt|seid|habt|müsst|wollt|werdet|wisst",
        ),
        agreement=(
            ("[Ee]r|ih[nm]|[Ss]ein(e\\w?)", "[Ss]ie|ihnen|[Ii]hr(e\\w?)?"),
            (
                "ist|hat|wird|war|wurde|kann|hatte|sei",
                "sind|haben|werden|waren|wurden|hatten|seien",
            ),
        ),
    ),
    "lv": Conventions(
        abbreviations="apm dr gs lpp milj mljrd nov nr pag piem plkst prof sk tālr tūkst utt utml",
        opening_quotes="“",
        closing_quotes="”",
        titles="apm dr piem plkst prof sk",
        before_numbers="lpp nr tālr",
        ordinals_have_stops=True,
        no_articles=True,
        number_words=r"null vien(s|a|u|am|ai|as|ā)\b|pirm div(?!p|d)|otr tr(īs(?!p|d)|ij|im|eš) "
        "četr(?!p|d)|ceturt piec(?!p|d)|piekt seš(?!p|d)|sest septi(?!ņp|ņd) asto(?!ņp|ņd) "
        "devi(?!ņp|ņd)|devīt desmit vienpadsmit divpadsmit",
        sign_names="$=dolār €=eiro £=mārciņ %=procent °=grād",
        sentence_with_number="Vīrietis ar numuru {} skrien.",
        large_numbers=r"\w+(padsmit|desmit) simt tūkst milj pus",
        name_endings="s a am u",
        infinitive="t|ties",
        early_verbs=True,
        remarks=r"nevaru (\w+ ){0,2}(palīdzēt|(iz|pār)?tulkot)",
        clause_openers=r"un|bet|vai|ka|kas|ko|kam|kur\w*|kad|kā|kād\w*|kāpēc|lai|jo|ja|taču|tomēr"
        r"|tāpēc|kamēr|nekā|līdz|cik|tad|nevis",
        forms_of_address=("(?i)tu|tev[i]?|tav[sauā]|tavi", "(?i)jūsu?|jums"),
        agreement=(("[Vv]iņš|viņam", "[Vv]iņa|viņai", "[Vv]iņi|viņiem"),),
    ),
    "fi": Conventions(
        abbreviations="ao eKr em esim huom jKr jne ko ks ml mm milj mrd nk ns prof puh ts vrt "
        "ym yms",
        space_before_percent=True,
        titles="esim ks ml mm nk ns prof ts vrt",
        before_numbers="n s puh",
        ordinals_have_stops=True,
        no_articles=True,
        number_words="noll yksi|yh(den|tä|del|des|teen)|ensimmäi kaksi|kah(de(?!ks)|ta|te) kolm "
        "nelj vii[sdt] kuu(si|de|tt|te) seitsem kahdeks yhdeks kymmen",
        sign_names="$=dollar €=euro £=pun[tn] %=prosent °=aste",
        sentence_with_number="Mies juoksee numerolla {}.",
        large_numbers=r"\w+(toista|kymmen) sa[td]a tuha milj puol",
        name_endings="in ia iin issa ista illa ilta ille",
        infinitive="(?:[aeiouyäö]t?|d|ll|nn|rr|st)[aä]",
        early_verbs=True,
        remarks=r"en (voi|pysty) (auttaa|auttamaan|kääntää|kääntämään)",
        clause_openers=r"ja|mutta|tai|vaan|että|ettei\w*|jo(ka|tka|nka|ta|ita|iden|hon|ihin)"
        r"|joi?(ss|st|ll|lt)[ae]|jolloin|jotta|joten|mi(kä|tä|ten|ksi|ssä)|kun|kuin|kuten|koska|jos"
        r"|sillä|vaikka|eikä|kuinka",
        forms_of_address=(
            r"(?i)sinä|sinu[nta]|sinu[ls]\w\w|olet",
            r"(?i)te|tei(dän|tä|l\w\w)|olette",
        ),
    ),
    "fr": Conventions(
        remarks=r"ne peux pas (vous )?(aider|traduire)|voici la traduction",
        forms_of_address=("(?i)tu|te|toi|ta|tes|t['’].+", "(?i)vous|votre|vos"),
    ),
    "ru": Conventions(
        remarks=r"не могу (\w+ ){0,2}(помочь|перевести)|вот перевод|^перевод:",
        forms_of_address=("(?i)ты|теб[яе]|тобой|тво\\w+", "(?i)вы|вас|вами?|ваш\\w*"),
    ),
    "zh": Conventions(
        remarks="我(无法|不能)(翻译|协助)|以下是.{0,8}翻译", forms_of_address=("你", "您")
    ),
}


def base_language(lang: str) -> str:
    """`cs` for `cs`, `CS`, `cs-CZ` and `ces`."""
    if not re.fullmatch(r"[A-Za-z][\w.-]*", lang):
        raise InputError(f"{lang!r} is not a language code, such as {', '.join(_CONVENTIONS)}")
    code = re.split(r"[_.-]", lang.lower())[0]
    return {"eng": "en", "ces": "cs", "cz": "cs", "lav": "lv", "fin": "fi"}.get(code, code)


@cache
def conventions_of(lang: str) -> Conventions:
    return _CONVENTIONS.get(base_language(lang), Conventions())
