"""Runs in Thot's own environment: `train FOLDER [tune]`, or `translate FOLDER INPUT OUTPUT`."""

import sys
import time
from pathlib import Path

from machine.corpora import TextFileTextCorpus
from machine.translation.thot import (
    ThotSmtModelTrainer,
    ThotSmtParameters,
    ThotWordAlignmentModelType,
)
from machine.translation.thot.thot_utils import load_smt_decoder, load_smt_model

HMM = ThotWordAlignmentModelType.HMM


class UntunedTrainer(ThotSmtModelTrainer):
    """Keeps the weights from which Thot's tuning starts."""

    def _tune_language_model(self, *_):
        pass

    def _tune_translation_model(self, *_):
        self.parameters.model_weights = [1.0] * 7 + [0.0]


def train(folder, tune=False):
    config = Path(folder, "smt.cfg")
    config.write_text("-tm tm/table\n-lm lm/target.lm\n")
    source, target = (TextFileTextCorpus(Path(folder, side, "train.txt")) for side in "st")
    trainer = ThotSmtModelTrainer if tune else UntunedTrainer
    with trainer(HMM, source.align_rows(target), config) as training:
        training.train()
        training.save()


def translate(folder, source, output):
    """Prints the seconds of loading, and of decoding alone."""
    start = time.perf_counter()
    parameters = ThotSmtParameters.load(Path(folder, "smt.cfg"))
    model = load_smt_model(HMM, parameters)
    decoder = load_smt_decoder(model, parameters)
    loaded = time.perf_counter()
    translations = decoder.translate_batch(Path(source).read_text().splitlines())
    print(loaded - start, time.perf_counter() - loaded)
    Path(output).write_text("".join(f"{' '.join(found.target)}\n" for found in translations))


{"train": train, "translate": translate}[sys.argv[1]](*sys.argv[2:])
