"""Reading and writing CoNLL-U, and carrying its analyses onto another tokenisation."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import display_name, read_lines

EMPTY = "_"

_COLUMNS = 10
_USUAL_EDITS = 64  # Expecting few keeps a long sentence from taking quadratic time.
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_INVISIBLE = re.compile(r"[\s\u00ad\u200b\u2060\ufeff]")
_SPACING_MARKS = frozenset("￭␣⍽")
_MARKS_AS_SPACES = str.maketrans(dict.fromkeys(_SPACING_MARKS, " "))
_PUNCTUATION = re.compile(r"[\W_º]")


class Word(NamedTuple):
    """`head` counts from 1, and 0 is the root. Without a parse, it is 0 and `deprel` is `_`."""

    form: str
    lemma: str
    upos: str
    feats: str = EMPTY
    head: int = 0
    deprel: str = EMPTY

    @property
    def features(self) -> dict[str, str]:
        pairs = (feature.partition("=") for feature in self.feats.split("|"))
        return {name: value for name, _, value in pairs if value}


class Token(NamedTuple):
    """What the text has for `words[start:stop]`: Czech `aby` stands for two words."""

    form: str
    start: int
    stop: int
    space_after: bool = True


@dataclass
class Sentence:
    words: list[Word] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)
    origin: str = "the analysis"

    @classmethod
    def of(cls, words: Sequence[Word], origin: str = "the analysis") -> Sentence:
        """A sentence in which every word is a token."""
        return cls(list(words), [Token(w.form, n, n + 1) for n, w in enumerate(words)], origin)

    @property
    def text(self) -> str:
        return "".join(token.form + " " * token.space_after for token in self.tokens).rstrip()

    @property
    def is_parsed(self) -> bool:
        return any(word.head or word.deprel != EMPTY for word in self.words)


def read_conllu(path: str | Path) -> Iterator[Sentence]:
    """Stream the sentences. One with a `# text` comment and no words is an empty line's."""
    return parse_conllu(read_lines(path), display_name(path))


def parse_conllu(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    count = 1
    for is_filled, block in groupby(enumerate(lines, 1), lambda row: bool(row[1].strip())):
        sentence, is_only_remarks = Sentence(origin=""), True
        for number, line in block if is_filled else ():
            sentence.origin = sentence.origin or f"{name}, sentence {count} (line {number})"
            is_remark = line.startswith("#")
            if not is_remark and (fault := _add_line(sentence, line)):
                raise InputError(f"{name}, line {number}: {fault}")
            is_only_remarks &= is_remark and line.strip() != "# text ="
        if is_only_remarks:
            continue
        if sentence.tokens and sentence.tokens[-1].stop > len(sentence.words):
            raise InputError(f"{sentence.origin}: a range goes past the last word")
        _depths(sentence)
        count += 1
        yield sentence


def _add_line(sentence: Sentence, line: str) -> str | None:
    """Returns what is wrong with the line, if anything."""
    columns = unicodedata.normalize("NFC", line).rstrip().split("\t")
    if len(columns) != _COLUMNS or not all(columns):
        return f"not CoNLL-U, whose lines have {_COLUMNS} columns, none empty, between tabs"
    identifier, form, lemma, upos, _, feats, head, deprel, _, misc = columns
    parts, known = _ID.fullmatch(identifier), len(sentence.words)
    if parts and parts[2] == ".":
        return None  # An empty node stands for nothing in the text.
    if not parts or int(parts[1]) != known + 1 or (parts[3] and int(parts[3]) <= known):
        return f"expected word {known + 1}, not {identifier!r}; an empty line ends each sentence"
    if feats != EMPTY and not all("=" in feature for feature in feats.split("|")):
        return f"features are written like Case=Nom|Number=Sing, not {feats!r}"
    if head != EMPTY and not re.fullmatch("[0-9]{1,9}", head):
        return f"the head must be a word's number, not {head!r}"
    if not sentence.tokens or sentence.tokens[-1].stop <= known:
        stop = int(parts[3] or parts[1])
        sentence.tokens.append(Token(form, known, stop, "SpaceAfter=No" not in misc))
    if not parts[3]:
        lemma = form if lemma == EMPTY else lemma
        sentence.words.append(Word(form, lemma, upos, feats, int(head.strip(EMPTY) or 0), deprel))
    return None


def _depths(sentence: Sentence) -> list[int]:
    words = sentence.words
    depth = {0: 0}
    for node in range(1, len(words) + 1):
        path = []
        while node not in depth:
            path.append(node)
            if node > len(words) or len(path) > len(words):
                raise InputError(f"{sentence.origin}: the heads do not form a tree")
            node = words[node - 1].head
        depth.update((below, depth[node] + n) for n, below in enumerate(reversed(path), 1))
    return [depth[node] for node in range(1, len(words) + 1)]


def conllu_lines(words: Sequence[Word], text: str) -> Iterator[str]:
    """One sentence, whose forms spell `text`, and the empty line that ends it."""
    yield f"# text = {text}".rstrip()
    position = 0
    for number, word in enumerate(words, 1):
        if (found := text.find(word.form, position)) >= 0:
            position = found + len(word.form)
        misc = "SpaceAfter=No" if text[position : position + 1].strip() else EMPTY
        head = EMPTY if word.deprel == EMPTY else word.head
        columns = (number, *word[:3], EMPTY, word.feats, head, word.deprel, EMPTY, misc)
        yield "\t".join(map(str, columns))
    yield ""


def with_analyses(lines: Iterable[str], path: str | Path) -> Iterator[tuple[str, Sentence]]:
    """Each raw line with its sentence in a CoNLL-U file, which may leave out the blank lines."""
    sentences = (sentence for sentence in read_conllu(path) if sentence.words)
    paired = unpaired = 0
    for line in lines:
        if not _written(line):
            yield line, Sentence()
        elif sentence := next(sentences, None):
            paired += 1
            yield line, sentence
        else:
            unpaired += 1
    spare = sum(1 for _ in sentences)
    if spare or unpaired:
        raise InputError(
            f"{display_name(path)} has {paired + spare} sentences, "
            f"but its text has {paired + unpaired} lines that are not blank"
        )


def project(sentence: Sentence, tokens: Sequence[str]) -> list[Word]:
    """One word for each of `tokens`, which must spell the sentence's text; its form is the token.

    A token that holds several words takes the analysis of the highest. A spacing mark, or a later
    part of a word that is split, hangs under the token before it.
    """
    words = [_without_compound_marks(word) for word in sentence.words]
    if [word.form for word in words] == list(tokens):
        return words
    if not tokens and not _written(sentence.text):
        return []
    owners = _owners(sentence, tokens)
    depths = _depths(sentence)
    held: list[list[int]] = [[] for _ in tokens]
    for index, owner in enumerate(owners):
        held[owner].append(index)
    parsed = sentence.is_parsed
    projected: list[Word] = []
    anchor = min(owners, default=-1)
    for position, (token, indices) in enumerate(zip(tokens, held, strict=True)):
        if indices:
            anchor, top = position, min(indices, key=depths.__getitem__)
            word = _merge(token, [words[index] for index in indices], words[top])
            projected.append(word._replace(head=word.head and owners[word.head - 1] + 1))
        else:
            is_word = bool(_PUNCTUATION.sub("", unescaped(token)))
            arc = (anchor + 1, "goeswith" if is_word else "punct") if parsed else (0, EMPTY)
            projected.append(Word(token, token, "X" if is_word else "PUNCT", EMPTY, *arc))
    return projected


def unmarked(token: str) -> str:
    """One of our tokens as the text has it; empty if it only marks unusual spacing."""
    if token[:1] == "\\" and token[1:] in _SPACING_MARKS:
        return token[1:]
    return token if token.isalpha() else token.translate(_MARKS_AS_SPACES).strip()


def unescaped(token: str) -> str:
    """Like `unmarked`, and with entities such as `&apos;` resolved, as treebanks have them."""
    form = unmarked(token)
    return " ".join(html.unescape(form).split()) or form


def _without_compound_marks(word: Word) -> Word:
    """Finnish treebanks write `kirja#kauppa`."""
    if "#" in word.form or "#" not in word.lemma:
        return word
    return word._replace(lemma=word.lemma.replace("#", "") or word.form)


def _merge(token: str, words: Sequence[Word], top: Word) -> Word:
    lemma, feats = top.lemma, top.feats
    if len(words) > 1:
        if "".join(word.form for word in words) == token:
            lemma = "".join(word.lemma if word is top else word.form for word in words)
        features = {name: value for word in (*words, top) for name, value in word.features.items()}
        feats = "|".join(f"{name}={features[name]}" for name in sorted(features, key=str.lower))
    elif len(token) < len(top.form) and top.form.startswith(token):
        lemma = token
    return top._replace(form=token, lemma=lemma, feats=feats or EMPTY)


def _owners(sentence: Sentence, tokens: Sequence[str]) -> list[int]:
    """For each word, the token in which it starts."""
    starts: list[int] = []
    text = ""
    for token in sentence.tokens:
        form = _written(token.form)
        parts = [_written(word.form) for word in sentence.words[token.start : token.stop]]
        widths = [len(part) if "".join(parts) == form else 0 for part in parts]
        starts += accumulate(widths[:-1], initial=len(text))
        text += form
    ours = [_written(unmarked(token)) for token in tokens]
    if "".join(ours) != text:
        # Moses's tokeniser escapes and rewrites punctuation.
        ours = [_written(unescaped(token)) for token in tokens]
        our_text = "".join(ours)
        if _PUNCTUATION.sub("", our_text) != _PUNCTUATION.sub("", text) or not tokens:
            raise InputError(
                f"{sentence.origin} reads {sentence.text[:200]!r}, "
                f"but the text has {' '.join(tokens)[:200]!r}"
            )
        moved = [
            min(edit.dest_start + offset, max(edit.dest_start, edit.dest_end - 1))
            for edit in Levenshtein.opcodes(text, our_text, score_hint=_USUAL_EDITS)
            for offset in range(edit.src_end - edit.src_start)
        ]
        starts = [moved[start] if start < len(moved) else len(our_text) for start in starts]
    ends = list(accumulate(map(len, ours)))
    return [min(bisect_right(ends, start), len(tokens) - 1) for start in starts]


def _written(token: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", token).casefold())
