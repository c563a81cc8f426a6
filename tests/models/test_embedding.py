import torch

from neural_helpers import factored, random_model, word_codec


def moved_with(symbol, table, dictionary):
    """The symbols whose embeddings change when one symbol's is trained."""
    before = table.weight.detach()
    table.weight[dictionary.index(symbol)].sum().backward()
    torch.optim.SGD(table.parameters(), lr=0.1).step()
    return dictionary.string((table.weight != before).any(1).nonzero().flatten())


def test_forms_of_a_word_learn_from_each_other():
    codec = word_codec("▁kočka ▁kočky ▁ženy ▁pes")
    table = random_model(codec, affix_length=8).encoder.embed_tokens
    assert moved_with("▁kočky", table, codec.source_dictionary) == "▁kočka ▁kočky ▁ženy"


def test_tags_with_a_common_feature_learn_from_each_other():
    codec = factored(word_codec())
    table = random_model(codec, model="factored", affix_length=8).decoder.embed_tags
    assert moved_with("N|Pl", table, codec.target_factors.tags) == "N N|Pl V|Pl"
