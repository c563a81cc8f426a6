"""Confusion-network combination, as in QT21's system for WMT17 (Peter et al. 2017)."""

from dataclasses import dataclass

import numpy as np

from fairseq_plugins.combination.aligned_method import (
    AlignedMethod,
    Sentence,
    log_probability,
    text_gain,
)
from fairseq_plugins.combination.drawing import Arc, draw_network
from fairseq_plugins.combination.lattice import (
    MOVE,
    NO_WORD,
    ROOT,
    Lattice,
    Paths,
    Record,
    arrive,
    best_first,
    best_move,
    best_paths,
    finish,
    new_lattice,
    set_move,
)
from fairseq_plugins.combination.method import system_features
from fairseq_plugins.combination.networks import Networks, build_networks
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.lm.table import Table
from fairseq_plugins.lm.words import EOS
from fairseq_plugins.text.compiling import cached_njit
from fairseq_plugins.text.errors import InputError

# Start weights, on a scale where all the systems' votes together are worth 1.
START_WORDS = 0.4
START_LM = 0.25
START_PRIMARY = 4.0


@dataclass(frozen=True)
class ConfusionOptions:
    beam: int = 8


class ConfusionNetworks(AlignedMethod):
    objective = "8*bleu-ter"
    tuner = "mert"
    tuner_options = {"restarts": 0}
    rounds = 5
    list_size = 30
    Options = ConfusionOptions

    def __init__(self, pool: Pool, options: ConfusionOptions) -> None:
        self._prepare(pool, options.beam)
        self.feature_names = [
            *self._text_features,
            *system_features("primary", pool.systems),
            *system_features("vote", pool.systems),
        ]

    def start_weights(self, trust: np.ndarray) -> np.ndarray:
        return np.hstack([START_WORDS, START_LM, START_PRIMARY * trust, trust])

    def draw(self, index: int, weights: np.ndarray) -> str:
        """The network of the skeleton that wins, as SVG."""
        sentence = self._sentences[index]
        if sentence is None:
            raise InputError(f"line {index + 1} is empty in every system: there is nothing to draw")
        *chosen, skeleton = self._decode(sentence, *self._split(weights), 1)[0].choices.tolist()
        slot_bounds, arc_bounds, words, voters = self._networks(sentence)

        def describe(arc: int) -> Arc:
            word = None if words[arc] == NO_WORD else sentence.aligned.vocabulary[words[arc]]
            systems = [system for system in range(len(self._systems)) if voters[arc] >> system & 1]
            return Arc(word, systems, arc in chosen)

        slots = [
            [describe(arc) for arc in range(arc_bounds[slot], arc_bounds[slot + 1])]
            for slot in range(slot_bounds[skeleton], slot_bounds[skeleton + 1])
        ]
        return draw_network(slots, self._systems, skeleton)

    def _networks(self, sentence: Sentence) -> Networks:
        _, words, lengths, links = sentence.aligned
        fluency = {
            system: log_probability(self._table, sentence.lm_words, words[system]) / (length + 1)
            for system, length in enumerate(lengths.tolist())
            if length
        }
        order = np.array(sorted(fluency, key=fluency.__getitem__, reverse=True))
        return build_networks(words, lengths, links, order)

    def _decode(
        self, sentence: Sentence, text_weights: np.ndarray, own_weights: np.ndarray, size: int
    ) -> tuple[Paths, np.ndarray]:
        networks = self._networks(sentence)
        primary, votes = own_weights.reshape(2, -1)
        lattice, last_edges = _search(
            networks, self._table, sentence.lm_words, text_weights, primary, votes, self._beam
        )
        paths = best_paths(lattice, last_edges, sentence.guards, size)
        return paths, _count_votes(networks, paths)


@cached_njit()
def _search(
    networks: Networks,
    table: Table,
    lm_words: np.ndarray,
    text_weights: np.ndarray,
    primary_weights: np.ndarray,
    vote_weights: np.ndarray,
    beam: int,
) -> tuple[Lattice, np.ndarray]:
    """A move's choice is an arc, or the skeleton if it is the last. States are the model's."""
    slot_bounds, arc_bounds, words, voters = networks
    systems = len(vote_weights)
    lattice = new_lattice(beam * len(arc_bounds), beam * (len(words) + systems), table.start)
    moves = np.empty(beam * systems, MOVE)
    last_edges = [0][:0]
    for skeleton in range(systems):
        if slot_bounds[skeleton] == slot_bounds[skeleton + 1]:
            continue
        first, end = ROOT, ROOT + 1
        for slot in range(slot_bounds[skeleton], slot_bounds[skeleton + 1]):
            count = 0
            for arc in range(arc_bounds[slot], arc_bounds[slot + 1]):
                votes, word = 0.0, words[arc]
                for system in range(systems):
                    votes += vote_weights[system] * (voters[arc] >> system & 1)
                for node in range(first, end):
                    last = best_move(lattice, node)
                    gain, lm_state = 0.0, last["lm_state"]
                    if word != NO_WORD:
                        gain, lm_state = text_gain(table, text_weights, lm_state, lm_words[word])
                    set_move(moves[count], last["score"] + votes + gain, node, arc, word, lm_state)
                    count += 1
            first = lattice.sizes[0]
            for index in best_first(moves[:count]):
                move: Record = moves[index]
                arrive(lattice, move, move["lm_state"], first)
                if lattice.sizes[0] - first == beam:
                    break
            end = lattice.sizes[0]
        for node in range(first, end):
            last = best_move(lattice, node)
            gain, lm_state = text_gain(table, text_weights, last["lm_state"], EOS)
            score = last["score"] + gain + primary_weights[skeleton]
            set_move(moves[0], score, node, skeleton, NO_WORD, lm_state)
            last_edges.append(finish(lattice, moves[0]))
    return lattice, np.array(last_edges)


@cached_njit()
def _count_votes(networks: Networks, paths: Paths) -> np.ndarray:
    """For each path, which system is primary, and then each system's votes."""
    systems = len(networks.slot_bounds) - 1
    features = np.zeros((len(paths.bounds) - 1, 2 * systems))
    for path in range(len(features)):
        choices = paths.choices[paths.bounds[path] : paths.bounds[path + 1]]
        features[path, choices[-1]] = 1
        for arc in choices[:-1]:
            for system in range(systems):
                features[path, systems + system] += networks.voters[arc] >> system & 1
    return features
