"""Telling a multilingual translation model its two languages."""

import re
from collections.abc import Collection
from typing import Any

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.languages import base_language

# ISO 639-1, then the 639-3 codes by which NLLB and OPUS-MT know the language.
_TABLE = """
af:afr ar:arb:ara be:bel bg:bul bn:ben ca:cat cs:ces cy:cym da:dan de:deu el:ell en:eng es:spa
et:est eu:eus fa:pes fi:fin fr:fra ga:gle gl:glg he:heb hi:hin hr:hrv hu:hun hy:hye id:ind is:isl
it:ita ja:jpn ka:kat kk:kaz ko:kor lt:lit lv:lvs:lav mk:mkd mt:mlt nb:nob nl:nld pl:pol pt:por
ro:ron ru:rus sk:slk sl:slv sq:als:sqi sr:srp sv:swe sw:swh ta:tam th:tha tr:tur uk:ukr ur:urd
vi:vie zh:zho:cmn
"""
_THREE_LETTERS = {entry[:2]: entry.split(":")[1:] for entry in _TABLE.split()}
_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}")  # NLLB's and mBART's
_MARK = re.compile(r">>(\w+)<<|<2([a-z]{2,3}(?:_\w+)?)>")  # OPUS-MT's and MADLAD's
_TASK = re.compile(r"translation_(\w+)_to_(\w+)")  # T5's


def set_languages(tokenizer: Any, config: Any, source: str, target: str | None) -> list[int]:
    """Set the tokeniser's languages, if it has any. Gives the tokens that start each source."""
    if hasattr(tokenizer, "src_lang") and config.model_type != "fsmt":
        codes = getattr(tokenizer, "lang_code_to_id", None) or [
            token for token in tokenizer.get_added_vocab() if _CODE.fullmatch(token)
        ]
        tokenizer.src_lang = _code_of(source, codes)
        tokenizer.tgt_lang = _code_of(target, codes)
        return []
    vocabulary = tokenizer.get_vocab()
    if marks := {m[1] or m[2]: m[0] for m in map(_MARK.fullmatch, vocabulary) if m}:
        return [vocabulary[marks[_code_of(target, marks)]]]
    if not (tasks := getattr(config, "task_specific_params", None)):
        return []
    pairs = {m.groups(): tasks[m[0]] for m in map(_TASK.fullmatch, tasks) if m}
    if not pairs:
        raise InputError(f"this model is for {', '.join(tasks)}, and not for translation")
    source = _code_of(source, {own for own, _ in pairs})
    target = _code_of(target, [other for own, other in pairs if own == source])
    prefix = pairs[source, target].get("prefix", "").strip()
    return tokenizer(prefix, add_special_tokens=False)["input_ids"]


def _code_of(lang: str | None, codes: Collection[str]) -> str:
    """The model's own code, such as `ces_Latn` for `cs`."""
    if lang is None and len(codes) == 1:
        [lang] = codes
    examples = ", ".join(sorted(codes)[:8]) + (", ..." if len(codes) > 8 else "")
    if lang is None:
        raise InputError(f"this model writes several languages, so give --lang: {examples}")
    if lang in codes:
        return lang
    for name in (base := base_language(lang), *_THREE_LETTERS.get(base, ())):
        found = [name] if name in codes else sorted(c for c in codes if c.startswith(f"{name}_"))
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"give the language {lang} as one of {', '.join(found)}")
    raise InputError(f"this model has no code for the language {lang}; it has {examples}")
