"""What the tokeniser knows about each language."""

import re
from dataclasses import dataclass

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


_CONVENTIONS = {
    "en": Conventions(
        abbreviations="Mr Mrs Ms Messrs Dr Prof Rev Hon St Mt Jr Sr Gen Col Lt Sgt Capt Maj Gov "
        "Sen Rep Inc Ltd Co Corp Bros Dept Ave Blvd Jan Feb Apr Aug Sept Oct Nov Dec "
        "approx etc incl vs",
        clitics="s m d re ve ll",
        reporting_verbs="said says say saying added adding wrote writes asked replied",
        opening_quotes="“‘",
        closing_quotes="”",
    ),
    "cs": Conventions(
        abbreviations="aj apod atd atp č čl doc dr hod ing kpt mil mj mjr mld např odst plk popř "
        "pozn prof př resp roč Sb spol str sv tel tis tj tzn tzv ul vč zn Bc Mgr JUDr MUDr PhDr "
        "RNDr CSc Inc Jr",
        closing_quotes="“",
        space_before_percent=True,
    ),
    "lv": Conventions(
        abbreviations="apm dr gs lpp milj mljrd nov nr pag piem plkst prof sk tālr tūkst utt utml",
        opening_quotes="“",
        closing_quotes="”",
    ),
    "fi": Conventions(
        abbreviations="ao eKr em esim huom jKr jne ko ks ml mm milj mrd nk ns prof puh ts vrt "
        "ym yms",
        space_before_percent=True,
    ),
}


def base_language(lang: str) -> str:
    """`cs` for `cs`, `CS`, `cs-CZ` and `ces`."""
    if not re.fullmatch(r"[A-Za-z][\w.-]*", lang):
        raise InputError(f"{lang!r} is not a language code, such as {', '.join(_CONVENTIONS)}")
    code = re.split(r"[_.-]", lang.lower())[0]
    return {"eng": "en", "ces": "cs", "cz": "cs", "lav": "lv", "fin": "fi"}.get(code, code)


def conventions_of(lang: str) -> Conventions:
    return _CONVENTIONS.get(base_language(lang), Conventions())
