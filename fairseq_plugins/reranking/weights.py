"""The linear model: one weight per named feature, stored as readable JSON."""

import json
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_plugins.text.errors import InputError, check_distinct
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import display_name
from fairseq_plugins.text.stored import check_version, read_json

FORMAT = "morphmt weights"
VERSION = 1
SPARSE = "sparse_features"  # The setting that names the features which a whole list may lack.


def model_scores(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`features @ weights`, except that equal rows score exactly the same, unlike under BLAS."""
    return np.einsum("hf,f->h", features, weights)


@dataclass(frozen=True)
class Weights:
    features: Mapping[str, float]
    systems: Sequence[str] = ()  # The systems that a combination was tuned on, in order.
    settings: Mapping[str, Any] = field(default_factory=dict)  # Any JSON that their user needs.
    name: str = field(default="the weights", compare=False)  # What messages call them.

    @classmethod
    def from_vector(
        cls,
        names: Sequence[str],
        vector: np.ndarray,
        systems: Sequence[str] = (),
        settings: Mapping[str, Any] | None = None,
    ) -> Weights:
        return cls(dict(zip(names, map(float, vector), strict=True)), (*systems,), settings or {})

    def vector(self, names: Sequence[str]) -> np.ndarray:
        """The weights in the order of `names`, which must be exactly the tuned features."""
        self.check_names("features", self.features, names)
        return np.array([self.features[name] for name in names], dtype=float)

    def system_order(self, systems: Sequence[str]) -> list[int]:
        """Where each tuned system is among `systems`, which must be the same ones in any order."""
        self.check_names("systems", self.systems, systems)
        check_distinct("system", systems)
        return [systems.index(system) for system in self.systems]

    def check_names(self, kind: str, tuned: Collection[str], given: Collection[str]) -> None:
        faults = [
            f"{fault}: {', '.join(names[:10])}{', ...' if len(names) > 10 else ''}"
            for fault, names in (
                ("not in the input", sorted({*tuned} - {*given})),
                ("without a weight", sorted({*given} - {*tuned})),
            )
            if names
        ]
        if faults:
            raise InputError(f"{self.name}: tuned for other {kind} ({'; '.join(faults)})")

    def save(self, path: str | Path) -> None:
        content = {
            "format": FORMAT,
            "version": VERSION,
            "systems": list(self.systems),
            "settings": dict(self.settings),
            "features": dict(self.features),
        }
        write_lines(path, [json.dumps(content, ensure_ascii=False, indent=2, allow_nan=False)])

    @classmethod
    def load(cls, path: str | Path) -> Weights:
        name, content = display_name(path), read_json(path, "a weights file")
        if content.get("format") != FORMAT:
            raise InputError(f'{name}: not a weights file: it lacks "format": "{FORMAT}"')
        check_version(f"{name}: the file", content.get("version"), VERSION)
        features = content.get("features")
        systems, settings = content.get("systems", []), content.get("settings", {})
        if not isinstance(features, dict) or not isinstance(settings, dict):
            raise InputError(f'{name}: "features" and "settings" must be JSON objects')
        for key, names in (("systems", systems), (SPARSE, settings.get(SPARSE, []))):
            if not isinstance(names, list) or not all(isinstance(each, str) for each in names):
                raise InputError(f'{name}: "{key}" must be a list of names')
        check_distinct(f"{name}: system", systems)
        for feature, weight in features.items():
            if type(weight) not in (int, float) or not abs(weight) <= sys.float_info.max:
                raise InputError(f"{name}: the weight of {feature} is {weight!r}, not a number")
        try:
            json.dumps(content, ensure_ascii=False, allow_nan=False).encode()
        except ValueError:  # Tuning from these weights could not store its result.
            raise InputError(f"{name}: holds an infinite number or broken Unicode") from None
        return cls(features, tuple(systems), settings, name)
