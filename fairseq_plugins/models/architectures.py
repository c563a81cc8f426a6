"""The named architectures, and their registration with fairseq."""

from typing import Any

from fairseq.models import register_model

from fairseq_plugins.models.bahdanau import BahdanauModel
from fairseq_plugins.models.base import RecurrentModel
from fairseq_plugins.models.cgru import ConditionalGRUModel
from fairseq_plugins.models.config import register_architectures
from fairseq_plugins.models.factored import FactoredModel
from fairseq_plugins.models.gated_lstm import GatedLSTMModel
from fairseq_plugins.models.gcn import GraphModel

MODELS: dict[str, type[RecurrentModel]] = {
    "bahdanau": BahdanauModel,
    "cgru": ConditionalGRUModel,
    "factored": FactoredModel,
    "gated_lstm": GatedLSTMModel,
    "gcn": GraphModel,
}

_TINY = {"embed_dim": 64, "hidden_dim": 96, "layer_norm": "marian"}
_SMALL = {
    "embed_dim": 192,
    "hidden_dim": 256,
    "layer_norm": "marian",
    "affix_length": 8,
    "dropout": 0.25,
    "target_embed_dropout": 0.25,
}
_DEEP = {"encoder_transition_depth": 4, "decoder_transition_depth": 8, "layer_norm": "nematus"}
_SHORT_DEEP = {**_DEEP, "encoder_transition_depth": 2, "decoder_transition_depth": 4}
_ONE_LAYER = {"encoder_layers": 1, "decoder_layers": 1}  # Two learn too slowly for a few epochs.
_UNTIED = {"tie_embeddings": "none"}
_LIMSI = _UNTIED | {"dropout": 0.2}

# What each architecture changes in its model's defaults, which go by the model's own name.
ARCHITECTURES: dict[str, dict[str, dict[str, Any]]] = {
    "bahdanau": {
        "bahdanau_tiny": _TINY | {"maxout_dim": 64},
        "bahdanau_small": _SMALL | {"maxout_dim": 192},
        "abumatran": _UNTIED
        | {"embed_dim": 620, "hidden_dim": 1000, "maxout_dim": 500, "initialisation": "groundhog"},
    },
    "cgru": {
        "cgru_tiny": _TINY,
        "cgru_small": _SMALL,
        "cgru_deep": _DEEP,
        "cgru_deep_tiny": _TINY | _SHORT_DEEP,
        "cgru_deep_small": _SMALL | _SHORT_DEEP,
        "cuni": _UNTIED | {"embed_dim": 600, "hidden_dim": 800},
        "limsi": _LIMSI,
        "uedin": _DEEP,
    },
    "factored": {
        "factored_tiny": _TINY,
        "factored_small": _SMALL,
        "limsi_factored": _LIMSI,
    },
    "gated_lstm": {
        "gated_lstm_tiny": _TINY | {"coverage_dim": 8},
        "gated_lstm_small": _SMALL | _ONE_LAYER | {"hidden_dim": 352, "coverage_dim": 16},
        "kit": _UNTIED | {"embed_dim": 500, "dropout": 0.3},
    },
    "gcn": {
        "gcn_tiny": _TINY | {"gcn_layers": 1},
        "gcn_small": _SMALL | {"gcn_layers": 1, "edge_dropout": 0.2},
        "uva": _UNTIED | {"embed_dim": 256, "hidden_dim": 512, "dropout": 0.2, "edge_dropout": 0.2},
    },
}

for _name, _model in MODELS.items():
    register_model(_name, dataclass=_model.config_class)(_model)
    register_architectures(_name, ARCHITECTURES[_name])
