"""LIMSI's character-level model, which chooses a form from the lemmas and tags around it."""

import logging
import pickle
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_plugins.morphology.conllu import Word
from fairseq_plugins.morphology.dictionary import MAX_CANDIDATES, Analysis
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.kbest import Options
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import replacing
from fairseq_plugins.text.stored import check_version

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
DEFAULT_EPOCHS = 3

_PAD, _UNKNOWN, _EDGE = range(3)
_REACH = 2  # Words on each side.
_FILTER_WIDTH = 5
_EMBEDDING_SIZE = 32
_HIDDEN_SIZE = 64
# Inflection changes the ends of a word, so the middle of a long one is left out.
_FIRST_LETTERS, _LAST_LETTERS = 4, 8
_INITIAL_SCALE = 0.2
_BATCH_SIZE = 256
_LEARNING_RATE = 0.01
_LEMMA_DROPOUT = 0.1


class Chooser(nn.Module):
    def __init__(self, lemmas: Sequence[str], tags: Sequence[str], letters: Sequence[str]) -> None:
        super().__init__()
        self._lemmas, self.tags, self._letters = (
            {name: number for number, name in enumerate(names, _EDGE + 1)}
            for names in (lemmas, tags, letters)
        )
        self.lemma_embedding, self.tag_embedding, self.letter_embedding = (
            nn.Embedding(len(names) + _EDGE + 1, _EMBEDDING_SIZE, _PAD)
            for names in (lemmas, tags, letters)
        )
        self.context = nn.Linear((2 * _REACH + 1) * 2 * _EMBEDDING_SIZE, _HIDDEN_SIZE)
        self.filters = nn.Conv1d(_EMBEDDING_SIZE, _HIDDEN_SIZE, _FILTER_WIDTH, padding="same")
        for embedding in (self.lemma_embedding, self.tag_embedding, self.letter_embedding):
            embedding.weight.data *= _INITIAL_SCALE

    def forward(self, windows: Tensor, spellings: Tensor, candidates: Tensor) -> Tensor:
        """Logits [words, candidates] from `windows` [words, 2, window].

        `candidates` are rows of `spellings` [forms, letters].
        """
        around = torch.cat(
            [self.lemma_embedding(windows[:, 0]), self.tag_embedding(windows[:, 1])], 2
        )
        forms = self.filters(self.letter_embedding(spellings).transpose(1, 2)).amax(2)
        return torch.einsum("wh,wch->wc", self.context(around.flatten(1)), forms[candidates])

    def numbered(self, words: Sequence[Analysis]) -> list[tuple[int, int]]:
        """Lemma and tag, with a margin for the windows of the first and last word."""
        margin = [(_EDGE, _EDGE)] * _REACH
        rows = [
            (self._lemmas.get(w.lemma, _UNKNOWN), self.tags.get(w.tag, _UNKNOWN)) for w in words
        ]
        return margin + rows + margin

    def spell(self, forms: Iterable[str]) -> Tensor:
        width = _FIRST_LETTERS + _LAST_LETTERS
        rows = []
        for form in forms:
            kept = form[:_FIRST_LETTERS] + form[_FIRST_LETTERS:][-_LAST_LETTERS:]
            letters = [self._letters.get(letter, _UNKNOWN) for letter in kept]
            rows.append([_EDGE, *letters, _EDGE, *[_PAD] * (width - len(letters))])
        return torch.tensor(rows)

    @torch.inference_mode()
    def rank(self, words: Sequence[Analysis], candidates: Sequence[Options]) -> list[Options]:
        ranked = list(candidates)
        open_words = [index for index, options in enumerate(candidates) if len(options) > 1]
        if not open_words:
            return ranked
        forms: dict[str, int] = {}
        rows = torch.tensor([_form_numbers(candidates[index], forms) for index in open_words])
        windows = _windows(torch.tensor(self.numbered(words)))[open_words]
        scores = functional.logsigmoid(self(windows, self.spell(forms), rows))
        scores = scores.masked_fill(rows < 0, -torch.inf).log_softmax(1)
        for index, row in zip(open_words, scores.tolist(), strict=True):
            scored = zip((form for form, _ in candidates[index]), row, strict=False)
            ranked[index] = sorted(scored, key=lambda option: -option[1])
        return ranked

    def save(self, path: str | Path) -> None:
        names = [list(self._lemmas), list(self.tags), list(self._letters)]
        state = {"chooser_version": FORMAT_VERSION, "names": names, "weights": self.state_dict()}
        with replacing(path) as draft, draft.open("wb") as stream:
            torch.save(state, stream)  # Given a path, it would not say that the disk is full.

    @classmethod
    def load(cls, path: str | Path) -> Chooser:
        Path(path).stat()
        try:
            state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
            check_version(str(path), state["chooser_version"], FORMAT_VERSION)
            chooser = cls(*state["names"])
            chooser.load_state_dict(state["weights"])
        except InputError:
            raise
        except LookupError, TypeError, ValueError, RuntimeError, OSError, pickle.PickleError:
            raise InputError(f"{path}: damaged, or not a file of `morphmt train-chooser`") from None
        return chooser


def train_chooser(
    pipeline: FactoredPipeline,
    sentences: Iterable[Sequence[Word]],
    epochs: int = DEFAULT_EPOCHS,
    seed: int = 1,
) -> Chooser:
    """Each word's own form is the positive example, and its other candidates are negative."""
    if epochs < 1:
        raise InputError(f"the number of epochs must be at least 1, not {epochs}")
    torch.manual_seed(seed)
    chooser = _untrained(pipeline)
    windows, spellings, candidates, examples = _examples(chooser, pipeline, sentences)
    optimizer = torch.optim.Adam(chooser.parameters(), _LEARNING_RATE, fused=True)
    updates = epochs * len(examples.split(_BATCH_SIZE))
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, updates)
    for epoch in range(1, epochs + 1):
        right = 0
        for batch in examples[torch.randperm(len(examples))].split(_BATCH_SIZE):
            window, rows = windows[batch[:, 0]].long(), candidates[batch[:, 1]]
            # This teaches it to go by tags and letters, as it must for a lemma that it lacks.
            window[:, 0].masked_fill_(torch.rand(window[:, 0].shape) < _LEMMA_DROPOUT, _UNKNOWN)
            forms, places = rows.unique(return_inverse=True)
            logits = chooser(window, spellings[forms], places)
            is_own = torch.zeros_like(logits).index_fill_(1, torch.tensor(0), 1)
            loss = functional.binary_cross_entropy_with_logits(logits[rows >= 0], is_own[rows >= 0])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            right += int((logits.masked_fill(rows < 0, -torch.inf).argmax(1) == 0).sum())
        logger.info("epoch %d: %.1f%% of choices right", epoch, 100 * right / len(examples))
    return chooser


def _untrained(pipeline: FactoredPipeline) -> Chooser:
    lemmas: Counter[str] = Counter()
    letters: set[str] = set()
    for entry in pipeline.dictionary:
        lemmas[entry.lemma] += int(entry.frequency)
        letters.update(entry.form)
    repeated = [lemma for lemma, count in lemmas.items() if count > 1]
    return Chooser(repeated, list(pipeline.clusters), sorted(letters))


def _examples(
    chooser: Chooser, pipeline: FactoredPipeline, sentences: Iterable[Sequence[Word]]
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Windows, spellings, rows of candidates (the right one first), and (window, row) pairs."""
    text, examples = array("i"), array("i")
    rows: dict[Analysis, int] = {}
    for sentence in sentences:
        words = pipeline.analyse(sentence)
        for position, word in enumerate(words, len(text) // 2):
            if len(pipeline.dictionary.candidates(*word)) > 1:
                examples.extend((position, rows.setdefault(word, len(rows))))
        text.extend(chain.from_iterable(chooser.numbered(words)))
    if not examples:
        raise InputError("the text has no word with several forms to choose from")
    forms: dict[str, int] = {}
    candidates = [_form_numbers(pipeline.dictionary.candidates(*word), forms) for word in rows]
    words_and_tags, pairs = (
        torch.frombuffer(numbers, dtype=torch.int32).view(-1, 2) for numbers in (text, examples)
    )
    return _windows(words_and_tags), chooser.spell(forms), torch.tensor(candidates), pairs


def _form_numbers(options: Options, numbers: dict[str, int]) -> list[int]:
    """Padded with -1."""
    row = [numbers.setdefault(form, len(numbers)) for form, _ in options]
    return row + [-1] * (MAX_CANDIDATES - len(row))


def _windows(words: Tensor) -> Tensor:
    return words.unfold(0, 2 * _REACH + 1, 1)
