"""Raw text to raw text, from checkpoints alone."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from fairseq_plugins.corpus.workers import blocks_of
from fairseq_plugins.generators import beam_search
from fairseq_plugins.generators.aligning import Aligner
from fairseq_plugins.generators.batches import batch_limits, score_all, search_all
from fairseq_plugins.generators.beam_search import Demands, SearchConfig
from fairseq_plugins.generators.devices import choose_devices, on_devices
from fairseq_plugins.generators.number_probe import NumberProbe
from fairseq_plugins.generators.shortlist import Shortlist, ShortlistOptions
from fairseq_plugins.generators.steppers import MEANS, Ensemble, Source
from fairseq_plugins.generators.translations import TranslatedPart, Translation
from fairseq_plugins.generators.unknown_words import UnknownWords
from fairseq_plugins.models.checkpoint import load_model
from fairseq_plugins.morphology.analysed_lines import text_of
from fairseq_plugins.morphology.chooser import Chooser
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.glossary.files import GlossarySource
from fairseq_plugins.morphology.glossary.matching import reporting_terms
from fairseq_plugins.morphology.glossary.terminology import Terminology
from fairseq_plugins.morphology.kbest import k_best
from fairseq_plugins.text.documents.pairing import SentencePairer
from fairseq_plugins.text.documents.reader import Document, Reader
from fairseq_plugins.text.documents.segments import Segment
from fairseq_plugins.text.errors import InputError

DEFAULT_MAX_SOURCE_LENGTH = 200
MAX_SCORED_LENGTH = 10_000
_PART_LENGTH = 40  # Once a line has to be cut, its parts should be like ordinary sentences.
_WINDOW_BATCHES = 16  # Lines are sorted by length within a window of this many batches.

Models = str | Path | Sequence[str | Path]
MoreWaiting = Callable[[], bool] | None


class Translator:
    """One model or an ensemble. Every method streams, and keeps the order of its input.

    Lines are read ahead in windows. `more_waiting` tells whether another line can be read
    without blocking; when it cannot, the lines read so far are answered at once.

    `device` may name several, as in `cuda:0,cuda:1`, or be `all`; they share each window's batches.

    Each line is read as a document, unless `raw`. `glossary` is a file, or a mapping from source
    terms to the base forms of target terms.
    """

    def __init__(
        self,
        models: Models,
        config: SearchConfig | None = None,
        *,
        batch_size: int | None = None,
        precision: str = "fp32",
        device: str | None = None,
        cuda_graphs: bool = False,
        shortlist: str | Path | ShortlistOptions | None = None,
        max_source_length: int = DEFAULT_MAX_SOURCE_LENGTH,
        ensemble_mean: str = MEANS[0],
        unknown_words: UnknownWords | None = None,
        forms: Sequence[str | Path] = (),
        chooser: str | Path | None = None,
        raw: bool = False,
        glossary: GlossarySource | None = None,
    ):
        if min(1 if batch_size is None else batch_size, max_source_length) < 1:
            raise InputError("the batch size and the source length limit must be at least 1")
        devices = choose_devices("cpu" if device is None and precision == "int8" else device)
        paths = [models] if isinstance(models, str | Path) else models
        members = [load_model(path) for path in paths]
        self.codecs = [member.codec for member in members]
        self.target, self.languages = self.codecs[0].target, self.codecs[0].languages
        self.reads_analyses = any(codec.source_annotations for codec in self.codecs)
        for member in members[1:]:
            member.codec.check_languages(*self.languages, owner=member.path)
            if member.codec.target_dictionary != self.target.dictionary:
                raise InputError(
                    f"{member.path} has another target vocabulary than {members[0].path}, so they "
                    "cannot form an ensemble; prepare with --like, or combine their outputs"
                )
        source, target = self.codecs[0].source, self.target
        if chooser:
            self.factored_pipeline().chooser = Chooser.load(chooser)
        if isinstance(shortlist, str | Path):
            shortlist = ShortlistOptions(shortlist)
        lexicon = Shortlist(shortlist, self.codecs[0]) if shortlist else None
        self.replicas = [
            Ensemble(networks, precision, ensemble_mean, lexicon, cuda_graphs)
            for networks in zip(*(on_devices(own.model, devices) for own in members), strict=True)
        ]
        self.ensemble = self.replicas[0]
        self.config, self.batch_size = config or SearchConfig(), batch_size
        self.list_size = self.config.nbest
        self.batch_lines = batch_limits(self.ensemble.device, batch_size).sentences * len(devices)
        batches = _WINDOW_BATCHES // -(-self.config.nbest // 10)  # Long lists fill memory sooner.
        self.window_size = max(batches, 1) * self.batch_lines
        self.unknown_words = unknown_words or UnknownWords()
        self.unknown_words.check(self.codecs[0])
        self.max_source_length = min(max_source_length, self.ensemble.max_source_length - 1)
        self.reader = Reader(
            source.pipeline,
            source.dictionary.indices,
            target.pipeline,
            raw,
            self.max_source_length,
            min(self.max_source_length, _PART_LENGTH),
            self._count_pieces,
        )
        self._terminology = Terminology(
            self.reader, target.pipeline, target.dictionary.indices, glossary, forms
        )
        self._number_probe = NumberProbe(self._own_translations, self.reader.conventions)
        self._aligner = Aligner(self.codecs[0], self.ensemble.right_to_left)
        self._pairer = SentencePairer(
            self.reader, Reader(target.pipeline, target.dictionary.indices)
        )

    def use_glossary(self, glossary: GlossarySource | None) -> None:
        """Replace the glossary, for the lines that have not been read yet."""
        self._terminology.use(glossary)

    def factored_pipeline(self) -> FactoredPipeline:
        if not isinstance(self.target.pipeline, FactoredPipeline):
            raise InputError("only a factored model inflects words; see `prepare --factored`")
        return self.target.pipeline

    def translate(self, lines: Iterable[str], more_waiting: MoreWaiting = None) -> Iterator[str]:
        return (best[0].text for best in self.search(lines, more_waiting))

    def search(
        self, lines: Iterable[str], more_waiting: MoreWaiting = None
    ) -> Iterator[list[Translation]]:
        """The `nbest` best translations of each line. Unless `raw`, their texts differ."""
        lists = (
            own for window in self._windows(lines, more_waiting) for own in self._search(window)
        )
        return reporting_terms(lists, lambda best: best[0].unplaced)

    def _search(self, lines: Sequence[str]) -> Iterator[list[Translation]]:
        documents = list(map(self.reader.read, lines))
        jobs = [
            (line, document, self._first_reading(document, segment))
            for line, document in zip(lines, documents, strict=True)
            for segment in document.segments
        ]
        lists, lost = self._restored([(line, segment) for line, _, segment in jobs])
        if lost:
            again = [(jobs[i][0], self.reader.with_hidden_numbers(*jobs[i][1:])) for i in lost]
            for index, found in zip(lost, self._restored(again)[0], strict=True):
                lists[index] = found
        remaining = iter(lists)
        for document in documents:
            own = islice(remaining, len(document.segments))
            yield self._joined(document, list(own))

    def _joined(self, document: Document, lists: Sequence[list[Translation]]) -> list[Translation]:
        """The best translations of a line, from those of its sentences."""
        if document.is_one_segment:
            return self._distinct(lists[0])[: self.list_size]
        scored = [[(entry, entry.score) for entry in self._distinct(best)] for best in lists]
        return self._distinct(
            Translation.joined(document.join([entry.text for entry in entries]), entries)
            for entries, _ in k_best(scored, self.list_size)
        )

    def _first_reading(self, document: Document, segment: Segment) -> Segment:
        if not self.reads_analyses and self._number_probe.will_lose(segment):
            return self.reader.with_hidden_numbers(document, segment)
        return segment

    def _own_translations(self, sentences: Sequence[str]) -> Iterator[str]:
        lists = self.search_parts([(text, self._read(text)) for text in sentences])
        return (best[0].text for best in lists)

    def _distinct(self, entries: Iterable[Translation]) -> list[Translation]:
        """Restoring makes equal texts of those that differ only in a stand-in or a full stop."""
        if self.reader.raw:
            return list(entries)
        firsts: dict[str, Translation] = {}
        for entry in entries:
            firsts.setdefault(entry.text, entry)
        return list(firsts.values())

    def _restored(
        self, jobs: Sequence[tuple[str, Segment]]
    ) -> tuple[list[list[Translation]], list[int]]:
        """The translations of segments, each given with its line; and those that lost a number."""
        texts = [text_of(line, segment, self.codecs[0].source.pipeline) for line, segment in jobs]
        parts = [(text, self._read(text)) for text in texts]
        segments = [segment for _, segment in jobs]
        constraints = [
            self._aligner.constraints(segment, source[0].pieces)
            for segment, (_, source) in zip(segments, parts, strict=True)
        ]
        bonds = self._aligner.speller.bonds if any(constraints) else None
        demands = Demands(constraints, [own.needs_alignment for own in segments], bonds)
        lists, lost = [], []
        found = zip(segments, self.search_parts(parts, demands), strict=True)
        for index, (segment, entries) in enumerate(found):
            restored = [self._aligner.restore(segment, entry) for entry in entries]
            if restored[0].lost_numbers:
                lost.append(index)
            pairs = zip(entries, restored, strict=True)
            lists.append([self._finished(segment, entry, own.text) for entry, own in pairs])
        return lists, lost

    def _finished(self, segment: Segment, entry: Translation, text: str) -> Translation:
        [part] = entry.parts
        # Restoring, or replacing an unknown word, has needed attention that nobody asked for.
        if part.attention is not None and not self.config.attention:
            part = replace(part, attention=None, alignment=[])
        elif text == entry.text and not (segment.constraints or segment.skipped_terms):
            return entry
        unplaced = self._aligner.unplaced(segment, entry)
        return replace(entry, text=text, parts=(part,), unplaced=unplaced)

    def search_parts(
        self, parts: Sequence[tuple[str, Source]], demands: Demands | None = None
    ) -> Iterable[list[Translation]]:
        """The model's own translations of sentences that are ready for it."""
        sources = [source for _, source in parts]
        found = search_all(self.replicas, sources, self.config, self.batch_size, demands)
        return (self._listed(*part, paths) for part, paths in zip(parts, found, strict=True))

    def score(self, pairs: Iterable[Sequence[str]]) -> Iterator[Translation]:
        """What the model makes of each raw source and given translation."""
        for window in self._windows(enumerate(pairs, 1)):
            lines, texts = zip(*(pair for _, pair in window), strict=True)
            lists = self._score(lines, [[text] for text in texts], first=window[0][0])
            for text, [scored] in zip(texts, lists, strict=True):
                parts = [
                    self._described("", TranslatedPart.of(source[0], pieces, path), path)
                    for source, path in scored
                    for pieces in [self.target.pieces(path.tokens)]
                ]
                yield Translation.joined(text, parts)

    def score_lists(
        self,
        lines: Sequence[str],
        text_lists: Sequence[Sequence[str]],
        first: int = 1,
        least_scores: Sequence[Sequence[float]] | None = None,
    ) -> list[list[tuple[float, int]]]:
        """The log-probability and length of each translation of each line, from number `first`.

        A translation that cannot reach its least normalised score may be given up, with -inf.
        """
        return [
            [
                (sum(sum(path.log_probs) for _, path in own), sum(len(p.tokens) for _, p in own))
                for own in scored
            ]
            for scored in self._score(lines, text_lists, least_scores, first)
        ]

    def _windows[Item](
        self, items: Iterable[Item], more_waiting: MoreWaiting = None
    ) -> Iterator[list[Item]]:
        if isinstance(items, str):
            raise TypeError("give a list of lines, not one string")
        return blocks_of(items, max(1, self.window_size), more_waiting)

    def _score(
        self,
        lines: Sequence[str],
        text_lists: Sequence[Sequence[str]],
        least_scores: Sequence[Sequence[float]] | None = None,
        first: int = 1,
    ) -> list[list[list[tuple[Source, beam_search.Path]]]]:
        """For each translation of each line, its sentences with their sources."""
        limits = (self.ensemble.max_source_length, self.ensemble.max_target_length)
        limit = min(*limits, MAX_SCORED_LENGTH)
        sources: list[Source] = []
        targets: list[list[list[int]]] = []
        floors: list[list[float]] = []
        places: list[list[list[tuple[int, int]]]] = []  # Each is a source, and one of its targets.
        for index, (line, texts) in enumerate(zip(lines, text_lists, strict=True)):
            owners: dict[str, int] = {}
            places.append([])
            for entry, pairs in enumerate(self._pairer.pairs(line, texts)):
                encoded = [self.target.encode(text) for _, text in pairs]
                least = least_scores[index][entry] if least_scores else -math.inf
                # No sentence may be less likely than the whole translation has to be.
                floor = least / self.config.normalise(1, sum(map(len, encoded)))
                places[-1].append([])
                for (segment, _), tokens in zip(pairs, encoded, strict=True):
                    owner = owners.setdefault(segment.text, len(sources))
                    if owner == len(sources):
                        text = text_of(line, segment, self.codecs[0].source.pipeline)
                        sources.append(self._read(text, limit))
                        targets.append([])
                        floors.append([])
                    if max(len(tokens), *(len(own.tokens) for own in sources[owner])) > limit:
                        raise InputError(
                            f"line {first + index}: cannot score more than {limit:,} tokens"
                        )
                    places[-1][-1].append((owner, len(targets[owner])))
                    targets[owner].append(tokens)
                    floors[owner].append(floor)
        attention = self.config.attention
        paths = score_all(self.replicas, sources, targets, attention, self.batch_size, floors)
        return [[[(sources[i], paths[i][j]) for i, j in own] for own in line] for line in places]

    def _read(self, line: str, limit: int | None = None) -> Source:
        return [codec.read(line, limit) for codec in self.codecs]

    def _count_pieces(self, text: str) -> int:
        return max(len(codec.source.pipeline.encode(text)) for codec in self.codecs)

    def _listed(
        self, line: str, source: Source, paths: Sequence[beam_search.Path]
    ) -> list[Translation]:
        decode = self.target.pipeline.decode
        parts = ((self._part(source, path), path) for path in paths)
        return [self._described(decode(part.target, line), part, path) for part, path in parts]

    def _part(self, source: Source, path: beam_search.Path) -> TranslatedPart:
        pieces = self.unknown_words.pieces(path, source[0], self.codecs[0])
        return TranslatedPart.of(source[0], pieces, path)

    def _described(self, text: str, part: TranslatedPart, path: beam_search.Path) -> Translation:
        total, length = sum(path.log_probs), len(path.tokens)
        score = self.config.normalise(total + part.guidance, length)
        return Translation(text, total, length, score, (part,))


def translate(models: Models, lines: Iterable[str], **search_options: Any) -> list[str]:
    """Translate in one call. The options are `raw`, `glossary` and the fields of `SearchConfig`."""
    options = {name: search_options.pop(name) for name in {"raw", "glossary"} & {*search_options}}
    return list(Translator(models, SearchConfig(**search_options), **options).translate(lines))
