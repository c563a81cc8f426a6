"""Each architecture learns. The quickstart's test covers the plain conditional GRU."""

import pytest
import torch

from fairseq_plugins.criterions.smoothed_cross_entropy import SmoothedCrossEntropy
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.generators.translator import Translator
from fairseq_plugins.models.annotations import HEAD
from fairseq_plugins.models.config import GraphConfig
from fairseq_plugins.models.gcn import GraphModel
from fairseq_plugins.morphology.analysed_lines import analysed_lines
from fairseq_plugins.tasks.preparing import TextOptions, prepare
from fairseq_plugins.tasks.training import train
from fairseq_plugins.text.lines import read_lines
from neural_helpers import annotated, random_lines, training_sample, word_codec


@pytest.mark.parametrize(
    ("arch", "least_bleu", "text_options"),
    [
        ("bahdanau_tiny", 85, {}),
        ("cgru_deep_tiny", 70, {}),
        ("gated_lstm_tiny", 75, {}),
        ("gcn_tiny", 80, {"parses": True, "source_factors": ["upos"]}),
        ("factored_tiny", 85, {"factored": True}),
    ],
)
def test_the_toy_language_is_learnt_and_every_precision_translates_it(
    toy_data, tmp_path, arch, least_bleu, text_options
):
    options = TextOptions(vocabulary_size=300, **text_options)
    prepare(toy_data, "en", "cs", tmp_path / "bin", options)
    train(
        tmp_path / "bin", tmp_path / "model", arch, ["--max-update", "400", "--disable-validation"]
    )
    lines = list(analysed_lines(read_lines(toy_data / "test.en"), toy_data / "test.en.conllu"))
    references = [[line] for line in read_lines(toy_data / "test.cs")]
    exact, *rounded = (
        make_metric("bleu").corpus_score(
            list(Translator(tmp_path / "model", precision=precision).translate(lines)), references
        )
        for precision in ("fp32", "bf16", "int8")
    )
    assert exact > least_bleu
    assert rounded == pytest.approx([exact, exact], abs=2)


PARSED = annotated(word_codec())


def naming_heads(seed, sentences, shuffled):
    """The translation of a word is its head, which nothing but the parse tells."""
    lines = random_lines([5] * sentences, seed=seed)
    sample = training_sample(PARSED, lines, lines)
    inputs = sample["net_input"]
    sample["target"] = inputs["src_tokens"].gather(1, inputs["src_annotations"][..., HEAD])
    inputs["prev_output_tokens"] = sample["target"].roll(1, 1)
    if shuffled:
        inputs["src_annotations"] = inputs["src_annotations"].roll(1, 0)
    return sample


def accuracy_in_naming_heads(shuffled):
    torch.manual_seed(0)
    cfg = GraphConfig(embed_dim=16, hidden_dim=24, layer_norm="marian", gcn_layers=1)
    model, criterion = GraphModel.build_model(cfg, PARSED), SmoothedCrossEntropy(PARSED, False, 0.0)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for update in range(200):
        optimizer.zero_grad()
        criterion(model, naming_heads(update, 32, shuffled))[0].backward()
        optimizer.step()
    sample = naming_heads("test", 200, shuffled)
    predicted = model.eval()(**sample["net_input"])[0].argmax(-1)
    return (predicted == sample["target"])[:, :-1].float().mean()


def test_a_gcn_beats_the_same_model_on_shuffled_parses():
    assert accuracy_in_naming_heads(shuffled=False) > 0.9
    assert accuracy_in_naming_heads(shuffled=True) < 0.5
