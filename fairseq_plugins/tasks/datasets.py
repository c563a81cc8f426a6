"""Prepared sentences in batches, padded on the right."""

from typing import Any

import numpy as np
import torch
from fairseq.data import ConcatDataset, FairseqDataset, LanguagePairDataset, data_utils

from fairseq_plugins.models.annotations import stack_annotations
from fairseq_plugins.models.codec import Codec
from fairseq_plugins.models.vocabulary import EOS, PAD


class _CompleteDataset(FairseqDataset):
    """Its batches are drawn anew each epoch, and lose nothing."""

    can_reuse_epoch_itr_across_epochs = False

    def batch_by_size(self, indices: np.ndarray, **limits: Any) -> list[np.ndarray]:
        batches = list(super().batch_by_size(indices, **limits)) if len(indices) else []
        # fairseq drops a last batch whose size is not a multiple of --required-batch-size-multiple.
        dropped = indices[sum(map(len, batches)) :]
        return [*batches, dropped] if len(dropped) else batches


class ParallelDataset(_CompleteDataset, LanguagePairDataset):
    def __init__(self, codec: Codec, sources: Any, source_sizes: Any, **options: Any):
        super().__init__(
            sources,
            source_sizes,
            codec.source_dictionary,
            tgt_dict=codec.target_dictionary,
            left_pad_source=False,
            **options,
        )
        self.raw_pairs: list[tuple[str, ...]] = []
        self.annotations: Any = None

    def extend(self, other: ParallelDataset) -> None:
        """Add the tokens of its pairs, so neither may have raw text or annotations."""
        self.src: Any = ConcatDataset([self.src, other.src])
        self.tgt: Any = ConcatDataset([self.tgt, other.tgt])
        self.sizes: np.ndarray = np.concatenate([self.sizes, other.sizes])
        self.src_sizes, self.tgt_sizes = self.sizes.T

    def collater(self, samples: list[dict[str, Any]], pad_to_length: Any = None) -> dict[str, Any]:
        batch = super().collater(samples, pad_to_length)
        indices = batch["id"].tolist() if samples else []
        if self.raw_pairs and indices:
            batch["raw_pairs"] = [self.raw_pairs[index] for index in indices]
        if self.annotations is not None and indices:
            rows = [self.annotations[index].view(self.src_sizes[index], -1) for index in indices]
            batch["net_input"]["src_annotations"] = stack_annotations(rows)
        return batch


class SentenceDataset(_CompleteDataset):
    def __init__(self, sentences: Any):
        self.sentences, self.sizes = sentences, sentences.sizes

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, index: int) -> torch.Tensor:
        return self.sentences[index]

    def size(self, index: int) -> int:
        return self.sizes[index]

    num_tokens = num_tokens_vec = size

    def ordered_indices(self) -> np.ndarray:
        shuffled = np.random.permutation(len(self))
        return shuffled[np.argsort(self.sizes[shuffled], kind="stable")]

    def collater(self, samples: list[torch.Tensor]) -> dict[str, Any]:
        if not samples:
            return {}
        previous = data_utils.collate_tokens(samples, PAD, EOS, move_eos_to_beginning=True)
        return {
            "net_input": {"prev_output_tokens": previous},
            "target": data_utils.collate_tokens(samples, PAD),
            "ntokens": sum(map(len, samples)),
        }
