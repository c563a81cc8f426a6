"""Training the bilingual neural language model by noise-contrastive estimation."""

import logging
import math
from pathlib import Path

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from fairseq_plugins.lm.words import BOS, EOS, SYMBOLS, UNK
from fairseq_plugins.smt.aligned_corpus import AlignedCorpus
from fairseq_plugins.smt.bilingual import HISTORY, WINDOW, Network, affiliate, known, source_windows
from fairseq_plugins.smt.settings import TrainingOptions
from fairseq_plugins.smt.storage import appending

logger = logging.getLogger(__name__)

NOISE_SAMPLES = 100
DROPOUT = 0.2
WORD_DROPOUT = 0.05  # Teaches the network unknown words, and to do without a history.
LEARNING_RATE = 0.005
BATCH_SIZE = 1024
FEWEST_UPDATES = 100  # In an epoch: a small corpus gets smaller batches.
SEED = 1


class BilingualModel(nn.Module):
    """An example is a source window, the history from the latest word back, and the next word."""

    def __init__(self, source_size: int, noise: Tensor, embedding: int, hidden: int) -> None:
        super().__init__()
        self.source = nn.Embedding(source_size, embedding)
        self.target = nn.Embedding(len(noise), embedding)
        self.hidden = nn.Linear((WINDOW + HISTORY) * embedding, hidden)
        self.output = nn.Embedding(len(noise), hidden + 1)
        self.register_buffer("noise", noise)
        for table in (self.source, self.target, self.output):
            nn.init.normal_(table.weight, std=0.05)
        with torch.no_grad():
            self.output.weight[:, -1] = noise.log()  # It starts as the unigram model, normalised.

    def states(self, contexts: Tensor) -> Tensor:
        """The hidden layer, and a 1 for the output's bias."""
        inputs = torch.cat(
            [self.source(contexts[:, :WINDOW]), self.target(contexts[:, WINDOW:])], 1
        )
        states = functional.dropout(self.hidden(inputs.flatten(1)).relu(), DROPOUT, self.training)
        return functional.pad(states, (0, 1), value=1.0)

    def forward(self, examples: Tensor) -> Tensor:
        """The loss of telling each word from noise words, which a batch shares."""
        noise = self.get_buffer("noise")
        contexts, words = examples[:, :-1], examples[:, -1]
        is_dropped = torch.rand(contexts.shape, device=contexts.device) < WORD_DROPOUT
        states = self.states(contexts.masked_fill(is_dropped, UNK))
        samples = torch.multinomial(noise, NOISE_SAMPLES, replacement=True)
        both = torch.cat([words, samples])
        outputs, odds = self.output(both), (NOISE_SAMPLES * noise[both]).log()
        real = (states * outputs[: len(words)]).sum(1) - odds[: len(words)]
        fake = states @ outputs[len(words) :].T - odds[len(words) :]
        return (functional.softplus(-real).sum() + functional.softplus(fake).sum()) / len(words)

    @torch.no_grad()
    def network(self) -> Network:
        """With the first layer multiplied out for every target word at every place."""
        weights = self.hidden.weight.T.reshape(WINDOW + HISTORY, self.source.embedding_dim, -1)
        target_layer = torch.einsum("we,aeh->wah", self.target.weight, weights[WINDOW:])
        target_layer[:, 0] += self.hidden.bias
        parts = self.source.weight, weights[:WINDOW].flatten(0, 1), target_layer, self.output.weight
        return Network(*(part.detach().cpu().numpy() for part in parts))


def write_examples(corpus: AlignedCorpus, sizes: list[int], path: Path) -> np.ndarray:
    with appending(path) as append:
        for source, target, links in corpus.pairs("bilingual examples"):
            affiliates = np.full(len(target) + 1, len(source))
            affiliate(links, len(target), len(source), affiliates)
            words = np.concatenate([[BOS] * HISTORY, known(target, sizes[1]), [EOS]])
            history = sliding_window_view(words[:-1], HISTORY)[:, ::-1]
            columns = source_windows(source, sizes[0])[affiliates], history, words[HISTORY:]
            append(np.column_stack(columns).astype(np.uint16))
    return np.load(path, "r")


def train_bilingual(corpus: AlignedCorpus, options: TrainingOptions, scratch: Path) -> Network:
    sizes = [min(len(side), len(SYMBOLS) + options.bilingual_vocabulary) for side in corpus.counts]
    examples = write_examples(corpus, sizes, scratch / "examples.npy")
    counts = corpus.counts[1][: sizes[1]].copy()
    counts[UNK], counts[BOS], counts[EOS] = 1 + corpus.counts[1][sizes[1] :].sum(), 1, corpus.size
    noise = torch.tensor(counts / counts.sum(), dtype=torch.float32)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    batches = min(len(examples), max(FEWEST_UPDATES, math.ceil(len(examples) / BATCH_SIZE)))
    random = np.random.default_rng(SEED)
    with torch.random.fork_rng():
        torch.manual_seed(SEED)
        model = BilingualModel(
            sizes[0], noise, options.bilingual_embedding, options.bilingual_hidden
        )
        optimizer = torch.optim.Adam(model.to(device).parameters(), LEARNING_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(
            optimizer, 1, 0, batches * options.bilingual_epochs
        )
        for epoch in range(1, options.bilingual_epochs + 1):
            total = torch.zeros((), device=device)
            order = np.array_split(random.permutation(len(examples)), batches)
            for rows in tqdm(order, f"epoch {epoch}", leave=False, disable=None):
                loss = model(torch.from_numpy(examples[rows].astype(np.int64)).to(device))
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                schedule.step()
                total += loss.detach()
            logger.info("bilingual model, epoch %d: loss %.3f", epoch, total / batches)
    return model.network()
