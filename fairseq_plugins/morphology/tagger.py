"""Lemmas, tags and dependency trees from a UDPipe 1 model."""

import base64
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import ufal.udpipe as udpipe

from fairseq_plugins.corpus.workers import map_blocks
from fairseq_plugins.morphology.conllu import (
    EMPTY,
    Sentence,
    Word,
    conllu_lines,
    parse_conllu,
    project,
    read_conllu,
    unescaped,
    unmarked,
)
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import replacing
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.stored import check_version

STATE_VERSION = 1
DEFAULT_ITERATIONS = 8
PART_SIZE = 250  # Tokens. UDPipe's parser takes quadratic time, and its tagger much memory.
MAX_LINE_TOKENS = 20_000
MAX_TREEBANK_TOKENS = 1000

# Smaller than UDPipe's defaults, which are for large treebanks and take about twice as long.
_TAGGER_OPTIONS = (
    "use_xpostag=0;provide_xpostag=0;order=2.5;"
    "guesser_suffix_rules=6;guesser_enrich_dictionary=4;guesser_prefixes_max=0"
)
_PARSER_OPTIONS = (
    "hidden_layer=100;embedding_form=32;embedding_upostag=16;embedding_feats=12;"
    "embedding_deprel=12;structured_interval=0"
)


class Tagger:
    def __init__(self, model: bytes, name: str = "the tagger") -> None:
        """`model` is the content of a UDPipe file."""
        self._bytes = model
        with tempfile.NamedTemporaryFile() as file:  # UDPipe loads only from a path.
            file.write(model)
            file.flush()
            self._model = udpipe.Model.load(file.name)
        probe = udpipe.Sentence()
        probe.addWord("a")
        if self._model is None or not self._model.tag(probe, udpipe.Model.DEFAULT):
            raise InputError(
                f"{name}: damaged, or not a UDPipe 1 model with a tagger; "
                "make one with `morphmt tagger train`"
            )
        self.has_parser: bool = self._model.parse(probe, udpipe.Model.DEFAULT)
        self._has_tokenizer = self._model.newTokenizer(udpipe.Model.DEFAULT) is not None

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger, (self._bytes,)

    @classmethod
    def load(cls, path: str | Path) -> Tagger:
        return cls(Path(path).read_bytes(), str(path))

    @classmethod
    def train(
        cls,
        treebank: str | Path,
        lang: str,
        parser: bool = True,
        iterations: int = DEFAULT_ITERATIONS,
        tagger_options: str = "",
        parser_options: str = "",
    ) -> Tagger:
        """Learn from the treebank as our tokeniser cuts it, since that is what will be tagged.

        The options are UDPipe's, like `order=3;guesser_suffix_rules=8`, and override ours.
        """
        if iterations < 1:
            raise InputError(f"the number of iterations must be at least 1, not {iterations}")
        if parser_options and not parser:
            raise InputError("there are options for the parser, but it is not trained")
        sentences = udpipe.Sentences()
        for words in read_treebank(treebank, lang):
            if parser and words[0].deprel == EMPTY:
                raise InputError(f"{treebank}: not every sentence has a tree; pass --no-parser")
            sentences.append(_to_udpipe(words))
        if not sentences:
            raise InputError(f"{treebank}: holds no sentence")
        for_tagger = f"{_TAGGER_OPTIONS};iterations={iterations};{tagger_options}"
        for_parser = f"{_PARSER_OPTIONS};iterations={iterations};{parser_options}"
        error = udpipe.ProcessingError()
        model = udpipe.Trainer.train(
            "morphodita_parsito",
            sentences,
            udpipe.Sentences(),
            udpipe.Trainer.NONE,
            for_tagger,
            for_parser if parser else udpipe.Trainer.NONE,
            error,
        )
        if error.occurred():
            raise InputError(f"{treebank}: UDPipe cannot learn from it: {error.message}")
        return cls(model)

    def save(self, path: str | Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self._bytes)

    def to_state(self) -> dict[str, Any]:
        return {"version": STATE_VERSION, "udpipe": base64.b64encode(self._bytes).decode()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Tagger:
        check_version("the tagger", state["version"], STATE_VERSION)
        return cls(base64.b64decode(state["udpipe"]))

    def analyse(self, tokens: Sequence[str], parse: bool = True) -> list[Word]:
        """One word for each token, in its written case. Parses if the model can and is asked to.

        A very long sentence is analysed in parts, whose trees hang under the first one's root.
        """
        words = self._analyse_part(tokens[:PART_SIZE], parse)
        for start in range(PART_SIZE, len(tokens), PART_SIZE):
            root = next(number for number, word in enumerate(words, 1) if not word.head)
            for word in self._analyse_part(tokens[start : start + PART_SIZE], parse):
                if word.head:
                    word = word._replace(head=start + word.head)
                elif word.deprel != EMPTY:
                    word = word._replace(head=root, deprel="parataxis")
                words.append(word)
        return words

    def _analyse_part(self, tokens: Sequence[str], parse: bool) -> list[Word]:
        forms = [form for form in map(unescaped, tokens) if form]
        sentence = udpipe.Sentence()
        if self._has_tokenizer:
            # A model from elsewhere knows its treebank's words, such as `do` and `n't`.
            tokenizer = self._model.newTokenizer(udpipe.Model.TOKENIZER_PRESEGMENTED)
            tokenizer.setText(" ".join(forms))
            tokenizer.nextSentence(sentence)
        else:
            for form in forms:
                sentence.addWord(form)
        self._model.tag(sentence, udpipe.Model.DEFAULT)
        if parse and self.has_parser:
            self._model.parse(sentence, udpipe.Model.DEFAULT)
        return project(self._from_udpipe(sentence), tokens)

    def _from_udpipe(self, sentence: udpipe.Sentence) -> Sentence:
        if self._has_tokenizer:
            text = udpipe.OutputFormat.newConlluOutputFormat().writeSentence(sentence)
            return next(parse_conllu(text.split("\n"), "UDPipe's output"), Sentence())
        words = [
            Word(
                (form := word.form),
                word.lemma or form,
                word.upostag or "X",
                word.feats or EMPTY,
                max(word.head, 0),
                word.deprel or EMPTY,
            )
            for word in map(sentence.words.__getitem__, range(1, len(sentence.words)))
        ]
        return Sentence.of(words)


def read_treebank(path: str | Path, lang: str) -> Iterator[list[Word]]:
    """Each sentence's analysis, on our tokens."""
    pipeline = Pipeline(lang)
    for sentence in read_conllu(path):
        tokens = list(filter(unmarked, pipeline.tokenize(sentence.text)))
        if len(tokens) > MAX_TREEBANK_TOKENS:
            raise InputError(f"{sentence.origin} has over {MAX_TREEBANK_TOKENS:,} tokens")
        if tokens:
            yield project(sentence, tokens)


def tag_lines(
    tagger: Tagger,
    lines: Iterable[str],
    lang: str,
    parse: bool = True,
    read_ahead: bool = False,
    name: str = "the text",
) -> Iterator[str]:
    """CoNLL-U with one sentence for each raw line. With `read_ahead`, every core tags."""
    pipeline = Pipeline(lang)

    def tag(numbered: Iterable[tuple[int, str]]) -> Iterator[str]:
        for number, line in numbered:
            if len(tokens := pipeline.tokenize(line)) > MAX_LINE_TOKENS:
                raise InputError(
                    f"{name}, line {number}: over {MAX_LINE_TOKENS:,} tokens; "
                    "put one sentence on each line, or drop such lines with `morphmt clean`"
                )
            words = tagger.analyse(list(filter(unmarked, tokens)), parse)
            text = pipeline.tokenizer.detokenize(tokens)
            yield from conllu_lines([w._replace(form=unmarked(w.form)) for w in words], text)

    numbered = enumerate(lines, 1)
    return map_blocks(lambda block: list(tag(block)), numbered) if read_ahead else tag(numbered)


def accuracy(tagger: Tagger, treebank: str | Path, lang: str) -> dict[str, float]:
    """The percentage of our tokens that get the treebank's analysis, by column."""
    pairs = [
        pair
        for gold in read_treebank(treebank, lang)
        for pair in zip(gold, tagger.analyse([word.form for word in gold]), strict=True)
    ]
    if not pairs:
        raise InputError(f"{treebank}: holds no sentence")
    columns = {name: attrgetter(name) for name in ("lemma", "upos", "feats")}
    if tagger.has_parser and all(gold.deprel != EMPTY for gold, _ in pairs):
        columns |= {"uas": attrgetter("head"), "las": attrgetter("head", "deprel")}
    return {
        name: 100 * sum(column(gold) == column(guess) for gold, guess in pairs) / len(pairs)
        for name, column in columns.items()
    }


def _to_udpipe(words: Sequence[Word]) -> udpipe.Sentence:
    sentence = udpipe.Sentence()
    for word in words:
        added = sentence.addWord(unescaped(word.form))
        added.lemma, added.upostag = word.lemma, word.upos
        added.feats = "" if word.feats == EMPTY else word.feats
    # UDPipe's parser wants one root.
    root = next(number for number, word in enumerate(words, 1) if not word.head)
    for number, word in enumerate(words, 1):
        if number == root:
            sentence.setHead(number, 0, "root")
        else:
            sentence.setHead(number, word.head or root, word.deprel.replace("root", "dep"))
    return sentence
