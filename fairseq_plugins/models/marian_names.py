"""Which array of a Marian or Nematus file is which part of our conditional GRU."""

from collections.abc import Iterator
from typing import NamedTuple

from torch import Tensor

from fairseq_plugins.models.cgru import ConditionalGRUModel
from fairseq_plugins.models.projection import Projection


class Names(NamedTuple):
    """One array's name in each of Marian's model types. `amun` mixes the two but for these."""

    nematus: str
    s2s: str
    amun: str = ""


SOURCE_EMBEDDING = Names("Wemb", "encoder_Wemb")
TARGET_EMBEDDING = Names("Wemb_dec", "decoder_Wemb")
OUTPUT_BIAS = Names("ff_logit_b", "decoder_ff_logit_l2_b")
OUTPUT_WEIGHT = Names("ff_logit_W", "decoder_ff_logit_l2_W")  # [embedding, vocabulary]
TRANSPOSED_OUTPUT_WEIGHT = "decoder_ff_logit_l2_Wt"

Arrays = Iterator[tuple[Names, Tensor]]


def encoder_cell(direction: int, depth: int, array: str) -> Names:
    reverse = "_r" if direction else ""
    nematus, s2s = (f"_drt_{depth}", f"_cell{depth + 1}") if depth else ("", "")
    return Names(f"encoder{reverse}_{array}{nematus}", f"encoder_bi{reverse}{s2s}_{array}")


def decoder_cell(depth: int, array: str) -> Names:
    nematus = array
    if depth:
        nematus = {"W": "Wc", "Wx": "Wcx"}.get(array, f"{array}_nl")
    if depth > 1:
        nematus += f"_drt_{depth - 1}"
    return Names(f"decoder_{nematus}", f"decoder_cell{depth + 1}_{array}")


def hidden_arrays(model: ConditionalGRUModel) -> Arrays:
    """Views of all the parameters that do not depend on a vocabulary."""
    encoder, decoder = model.encoder, model.decoder
    parts = encoder.input.parts
    for direction in range(2):
        for depth, recurrent in enumerate(encoder.recurrent):
            names = {array: encoder_cell(direction, depth, array) for array in _CELL_ARRAYS}
            yield from _cell_half(recurrent, "U", names, direction)
            if depth == 0:
                yield from _cell_half(encoder.input, "W", names, direction)
            else:
                biases = encoder.transition_biases[depth - 1][direction].split(parts, -1)
                yield from zip((names["b"], names["bx"]), biases, strict=True)

    recurrents = [decoder.first_recurrent, decoder.second_recurrent, *decoder.transitions]
    for depth, recurrent in enumerate(recurrents):
        names = {array: decoder_cell(depth, array) for array in _CELL_ARRAYS}
        yield from _cell_half(recurrent, "U", names)
        if depth < 2:
            yield from _cell_half((decoder.first_input, decoder.second_input)[depth], "W", names)

    yield Names("decoder_U_att", "decoder_U_att"), decoder.energy[:, None]
    yield from _attention(decoder.key, "decoder_Wc_att", "decoder_att_gamma1")
    yield from _attention(decoder.query, "decoder_W_comb_att", "decoder_att_gamma2")
    yield from _dense(decoder.initial, "ff_state", "ff_state", "")
    yield from _dense(decoder.output_embedding, "ff_logit_prev", "ff_logit_l1", "0")
    yield from _dense(decoder.output_state, "ff_logit_lstm", "ff_logit_l1", "1")
    yield from _dense(decoder.output_context, "ff_logit_ctx", "ff_logit_l1", "2")


_CELL_ARRAYS = ("W", "Wx", "U", "Ux", "b", "bx", "gamma1", "gamma2")


def _cell_half(
    projection: Projection, matrix: str, names: dict[str, Names], direction: int | None = None
) -> Arrays:
    """The input half (W) or recurrent half (U) of a cell; `x` marks the candidate's arrays."""
    own = {
        kind: parameter if direction is None else parameter[direction]
        for kind, parameter in projection.named_parameters()
    }
    if projection.layer_norm == "marian":
        yield names["gamma1" if matrix == "W" else "gamma2"], own.pop("gain")
    for kind, parameter in own.items():
        for mark, part in zip(("", "x"), parameter.split(projection.parts, -1), strict=True):
            nematus, s2s, _ = names[("b" if kind == "bias" else matrix) + mark]
            suffix = {"gain": "_lns", "shift": "_lnb"}.get(kind, "")
            yield Names(nematus + suffix, s2s + suffix), part


def _attention(projection: Projection, matrix: str, gamma: str) -> Arrays:
    gain = gamma if projection.layer_norm == "marian" else f"{matrix}_lns"
    names = {"weight": matrix, "bias": "decoder_b_att", "gain": gain, "shift": f"{matrix}_lnb"}
    for kind, parameter in projection.named_parameters():
        yield Names(names[kind], names[kind]), parameter


def _dense(projection: Projection, nematus: str, layer: str, index: str) -> Arrays:
    gain = "gamma" if projection.layer_norm == "marian" else "ln_s"
    suffixes = {"weight": "W", "bias": "b", "gain": gain, "shift": "ln_b"}
    for kind, parameter in projection.named_parameters():
        amun = f"{layer}_{suffixes[kind]}{index}"
        yield Names(f"{nematus}_{suffixes[kind]}", f"decoder_{amun}", amun), parameter
