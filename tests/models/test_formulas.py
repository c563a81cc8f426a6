"""The published formulas, written out for one sentence and one vector at a time."""

import pytest
import torch
from torch import cat, sigmoid, stack, tanh, zeros

from fairseq_plugins.models.annotations import FIRST_FACTOR
from fairseq_plugins.models.products import plain_product
from fairseq_plugins.models.vocabulary import EOS, PAD
from neural_helpers import annotated, factored, random_model, random_sample, word_codec

CODEC = word_codec()


def one_pair(codec):
    inputs = random_sample(codec, [6], [5])["net_input"]
    return inputs, inputs["src_tokens"][0], inputs["prev_output_tokens"][0]


def assert_gives(model, inputs, log_probs, attention=None):
    output = model(**inputs)
    actual = model.get_normalized_probs(output, log_probs=True)[0]
    torch.testing.assert_close(actual, stack(log_probs), atol=1e-4, rtol=0)
    if attention:
        torch.testing.assert_close(output[1]["attn"][0][0], stack(attention))


def linear(projection, vector, direction=...):
    product = vector @ projection.weight[direction]
    return product if projection.bias is None else product + projection.bias[direction].flatten()


def predict(decoder, features):
    return (decoder.output_tokens.weight @ features + decoder.output_bias).log_softmax(0)


def embedded(table, token):
    return table.weight[token] * (token != EOS)


def bidirectional(step, inputs, first_state):
    """`step(direction, input, state)` returns the output and the next state."""
    halves = []
    for direction, order in enumerate((1, -1)):
        state, outputs = first_state, []
        for vector in list(inputs)[::order]:
            output, state = step(direction, vector, state)
            outputs.append(output)
        halves.append(stack(outputs[::order]))
    return cat(halves, 1)


def additive_attention(decoder, query, states):
    sums = [linear(decoder.query, query) + linear(decoder.key, state) for state in states]
    weights = (tanh(stack(sums)) @ decoder.energy).softmax(0)
    return weights, weights @ states


def groundhog(cell, terms, state, direction=...):
    reset, update, candidate = terms.chunk(3)
    recurrent_reset, recurrent_update = linear(cell.gates, state, direction).chunk(2)
    reset, update = sigmoid(reset + recurrent_reset), sigmoid(update + recurrent_update)
    candidate = tanh(candidate + linear(cell.candidate, reset * state, direction))
    return update * candidate + (1 - update) * state


def test_bahdanau():
    model = random_model(CODEC, model="bahdanau", maxout_dim=5, tie_embeddings="none")
    encoder, decoder = model.encoder, model.decoder
    inputs, source, previous = one_pair(CODEC)

    def step(direction, vector, state):
        state = groundhog(encoder.cell, linear(encoder.input, vector, direction), state, direction)
        return state, state

    states = bidirectional(step, encoder.embed_tokens.weight[source], zeros(12))
    state, log_probs, attention = tanh(linear(decoder.initial, states[0, 12:])), [], []
    for last, token in zip(previous, previous.roll(-1), strict=True):
        weights, context = additive_attention(decoder, state, states)
        sums = linear(decoder.output_state, state) + linear(decoder.output_context, context)
        sums += linear(decoder.output_embedding, embedded(decoder.embed_tokens, last))
        log_probs.append(predict(decoder, linear(decoder.output_maxout, sums.view(2, 5).amax(0))))
        attention.append(weights)
        terms = linear(decoder.cell_embedding, decoder.embed_tokens.weight[token])
        state = groundhog(decoder.cell, terms + linear(decoder.cell_context, context), state)
    assert_gives(model, inputs, log_probs, attention)


def lstm(terms, memory):
    write, keep, read, candidate = terms.chunk(4)
    memory = sigmoid(keep) * memory + sigmoid(write) * tanh(candidate)
    return sigmoid(read) * tanh(memory), memory


def lstm_states(encoder, source):
    states = encoder.embed_tokens.weight[source]
    for layer in zip([encoder.input, *encoder.upper_inputs], encoder.recurrent, strict=True):

        def step(direction, vector, state, layer=layer):
            terms = linear(layer[0], vector, direction) + linear(layer[1], state[0], direction)
            state = lstm(terms, state[1])
            return state[0], state

        states = bidirectional(step, states, (zeros(6), zeros(6)))
    return states


@pytest.mark.parametrize("gate", ["on", "off"])
@pytest.mark.parametrize("kind", ["none", "accumulated", "neural"])
def test_gated_lstm(gate, kind):
    options = {"context_gate": gate, "coverage": kind, "coverage_dim": 4, "tie_embeddings": "none"}
    model = random_model(CODEC, model="gated_lstm", **options)
    decoder, coverage = model.decoder, model.decoder.coverage
    inputs, source, previous = one_pair(CODEC)
    states = lstm_states(model.encoder, source)
    layers = [(tanh(own), own) for own in linear(decoder.initial, states.mean(0)).chunk(2)]
    covered = [zeros(4 if kind == "neural" else 1) for _ in source]
    output, log_probs, attention = zeros(12), [], []
    for token in previous:
        terms = linear(decoder.first_input, embedded(decoder.embed_tokens, token))
        layers[0] = lstm(
            terms + linear(decoder.layers[0], cat([output, layers[0][0]])), layers[0][1]
        )
        layers[1] = lstm(linear(decoder.layers[1], cat([layers[0][0], layers[1][0]])), layers[1][1])
        top = layers[1][0]
        keys = states if kind == "none" else states + stack([coverage.key @ c for c in covered])
        weights = (keys @ linear(decoder.query, top)).softmax(0)
        context = weights @ states
        if gate == "on":
            share = sigmoid(linear(decoder.gate, cat([context, top])))
            context, top = share * context, (1 - share) * top
        output = tanh(linear(decoder.output, cat([context, top])))
        log_probs.append(predict(decoder, output))
        attention.append(weights)
        for j, (state, weight) in enumerate(zip(states, weights[:, None], strict=True)):
            if kind == "neural":
                terms = linear(coverage.source, state) + linear(coverage.attention, weight)
                covered[j] = groundhog(coverage.cell, terms, covered[j])
            else:
                covered[j] = covered[j] + weight
    assert_gives(model, inputs, log_probs, attention)


@pytest.mark.parametrize("kind", ["accumulated", "neural"])
def test_coverage_reaches_attention(kind):
    model = random_model(CODEC, model="gated_lstm", coverage=kind, coverage_dim=4)
    decoder, source = model.decoder, one_pair(CODEC)[1]
    state = decoder.bind_start(plain_product)(model.encoder(source[None]))
    step, inputs = decoder.bind_step(plain_product), decoder.bind_tokens()(torch.tensor([EOS]))
    *rest, empty = state.carried
    first, second = (
        step(inputs, state.carrying(*rest, coverage))[2]
        for coverage in (empty, torch.rand_like(empty))
    )
    assert (first - second).abs().max() > 0.005
    assert torch.autograd.grad(second[0, 0], decoder.coverage.key)[0].any()


def test_graph_convolutions():
    codec = annotated(CODEC)
    encoder = random_model(codec, model="gcn").encoder
    inputs, source, _ = one_pair(codec)
    rows = inputs["src_annotations"]
    actual = encoder(source[None], None, rows).states[0]
    without_arcs = random_model(codec).encoder
    without_arcs.load_state_dict(encoder.state_dict(), strict=False)
    states = without_arcs(source[None]).states[0]
    arcs = [
        (head, own, label) for own, (head, label) in enumerate(rows[0].tolist()) if label != PAD
    ]
    assert len(arcs) == 6
    for layer in encoder.graph_layers:
        loop, down, up = layer.weight.chunk(3, 1)
        edges = [(node, node, loop, layer.loop_bias) for node in range(len(states))]
        edges += [(head, own, down, layer.label_biases[0, label]) for head, own, label in arcs]
        edges += [(own, head, up, layer.label_biases[1, label]) for head, own, label in arcs]
        totals = torch.zeros_like(states)
        for sender, receiver, matrix, bias in edges:
            gate = sigmoid(states[sender] @ matrix[:, -1] + bias[-1])
            totals[receiver] += gate * (states[sender] @ matrix[:, :-1] + bias[:-1])
        states = totals.relu() + states
    torch.testing.assert_close(actual, states)


def test_edge_dropout_spares_self_loops():
    codec = annotated(CODEC)
    encoder = random_model(codec, model="gcn", edge_dropout=0.5).encoder
    inputs, source, _ = one_pair(codec)
    no_arcs = torch.full_like(inputs["src_annotations"], PAD)
    trained, used = (encoder.train(mode)(source[None], None, no_arcs) for mode in (True, False))
    torch.testing.assert_close(trained.states, used.states)


def test_source_factors_are_added_to_the_tokens_embedding():
    codec = annotated(CODEC, ["upos", "deprel"])
    encoder = random_model(codec).encoder
    inputs = random_sample(codec, [1], [1])["net_input"]
    source, rows = inputs["src_tokens"], inputs["src_annotations"]
    plain = random_model(CODEC).encoder.requires_grad_(False)
    plain.load_state_dict(encoder.state_dict(), strict=False)
    for column, table in enumerate(encoder.embed_factors, FIRST_FACTOR):
        plain.embed_tokens.weight[source[0]] += table(rows[0, :, column])
    torch.testing.assert_close(encoder(source, None, rows).states, plain(source).states)


def nematus(terms, recurrent, state):
    (reset, update, candidate), own = terms.chunk(3), linear(recurrent, state).chunk(3)
    reset, update = sigmoid(reset + own[0]), sigmoid(update + own[1])
    return update * state + (1 - update) * tanh(candidate + reset * own[2])


@pytest.mark.parametrize("layers", ["separate", "shared"])
def test_factored(layers):
    codec = factored(CODEC)
    model = random_model(codec, model="factored", output_layers=layers, tie_embeddings="none")
    decoder, (_, _, word_of, tag_of) = model.decoder, codec.target_factors
    inputs, source, previous = one_pair(codec)
    states = model.encoder(source[None]).states[0]
    state, log_probs = tanh(linear(decoder.initial, states.mean(0))), []
    for token in previous:
        word = embedded(decoder.embed_tokens, word_of[token])
        tag = embedded(decoder.embed_tags, tag_of[token])
        state = nematus(
            linear(decoder.first_input, cat([word, tag])), decoder.first_recurrent, state
        )
        _, context = additive_attention(decoder, state, states)
        state = nematus(linear(decoder.second_input, context), decoder.second_recurrent, state)
        common = linear(decoder.output_state, state) + linear(decoder.output_context, context)
        terms = [linear(decoder.output_embedding, word), linear(decoder.output_tag_embedding, tag)]
        for_word, for_tag = terms if layers == "separate" else [sum(terms)] * 2
        words = predict(decoder, tanh(common + for_word))
        tags = decoder.output_tags.weight @ tanh(common + for_tag) + decoder.tag_bias
        log_probs.append(words[word_of] + tags.log_softmax(0)[tag_of])
    assert_gives(model, inputs, log_probs)
    assert stack(log_probs).exp().sum(1).max() < 0.9  # The rest went to forbidden pairs.
