"""Tiny Hugging Face models with random weights, saved as the real ones are."""

import io
import json

import sentencepiece
import torch
import transformers as hf
from safetensors.torch import save_file

CORPUS = ["Pes běží domů. Kočka spí, a pes ne!", "A dog runs home. The cat sleeps </> <k> um"]
LIMIT = 34
_SIZES = {"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": LIMIT}
_BERT = {"hidden_size": 16, "intermediate_size": 24, "initializer_range": 0.4, **_SIZES}
_BART = {"d_model": 16, "init_std": 0.4, "max_position_embeddings": LIMIT} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 24}.items()
}
_PIECES = [*sorted(set("▁".join(CORPUS).replace(" ", "▁"))), "▁pes", "▁Pes", "▁dog", "▁a"]
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


def _scored(special, last=()):
    """As in the published vocabularies, the special tokens are pieces too."""
    pieces = [(own, -2.0) for own in _PIECES]
    return [*((own, 0.0) for own in special), *pieces, *((own, 0.0) for own in last)]


def _numbered(tokens):
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def _xlm_tokenizer():
    return hf.XLMRobertaTokenizer(vocab=_scored(_SPECIAL, ["<mask>"]))


def _bert_tokenizer():
    letters = [own for own in _PIECES if "▁" not in own]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{x}" for x in letters)]
    return hf.BertTokenizer(vocab=_numbered(tokens), do_lower_case=False)


def _sentencepiece(folder, more=()):
    """The paths of a model and of its vocabulary."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS), model_writer=model, model_type="char", minloglevel=2
    )
    (folder / "pieces.spm").write_bytes(model.getvalue())
    (folder / "pieces.json").write_text(json.dumps(_numbered([*_SPECIAL, *_PIECES, *more])))
    return str(folder / "pieces.spm"), str(folder / "pieces.json")


def _parts(kind, folder):
    """A tokeniser, a model's class, and its settings."""
    ids = {"pad_token_id": 1, "eos_token_id": 2}
    match kind:
        case "xlm-roberta":
            return _xlm_tokenizer(), hf.XLMRobertaForMaskedLM, _BERT
        case "encoder":
            return _xlm_tokenizer(), hf.XLMRobertaModel, _BERT
        case "bert":
            return _bert_tokenizer(), hf.BertForPreTraining, _BERT
        case "classifier":
            return _bert_tokenizer(), hf.BertForSequenceClassification, _BERT
        case "distilbert":
            sizes = {"dim": 16, "hidden_dim": 24, "initializer_range": 0.4, **_SIZES}
            return _bert_tokenizer(), hf.DistilBertForMaskedLM, sizes
        case "gpt2":
            from tokenizers.pre_tokenizers import ByteLevel

            vocabulary = _numbered(["<|endoftext|>", *sorted(ByteLevel.alphabet())])
            sizes = {"n_embd": 16, "initializer_range": 0.4, "bos_token_id": 0, "eos_token_id": 0}
            return hf.GPT2Tokenizer(vocab=vocabulary, merges=[]), hf.GPT2LMHeadModel, sizes | _SIZES
        case "t5":
            tokenizer = hf.T5Tokenizer(vocab=_scored(["<pad>", "</s>", "<unk>"]), extra_ids=0)
            tokenizer.model_max_length = LIMIT
            tasks = {f"translation_en_to_{own}": {"prefix": f"{own}. "} for own in ("cs", "de")}
            sizes = {"d_model": 16, "d_kv": 8, "d_ff": 24, "num_layers": 1, "num_heads": 2}
            settings = {"task_specific_params": tasks, "decoder_start_token_id": 0}
            return tokenizer, hf.T5ForConditionalGeneration, sizes | settings
        case "marian" | "marian-multi":
            model, vocabulary = _sentencepiece(folder, [">>ces<<", ">>lav<<"] * ("multi" in kind))
            tokenizer = hf.MarianTokenizer(model, model, vocabulary)
            return tokenizer, hf.MarianMTModel, _BART | ids | {"decoder_start_token_id": 1}
        case "m2m":
            model, vocabulary = _sentencepiece(folder)
            return hf.M2M100Tokenizer(vocabulary, model), hf.M2M100ForConditionalGeneration, _BART
        case "nllb":
            letters = [own for own in _PIECES if len(own) == 1]
            tokenizer = hf.NllbTokenizer(vocab=_numbered([*_SPECIAL, *letters]), merges=[])
            return tokenizer, hf.M2M100ForConditionalGeneration, _BART
        case "mbart":
            tokenizer = hf.MBartTokenizer(vocab=_scored(_SPECIAL))
            return tokenizer, hf.MBartForConditionalGeneration, _BART
    raise ValueError(kind)


def save_tiny_model(kind, folder):
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer, model_class, settings = _parts(kind, folder)
    size = max(tokenizer.get_vocab().values()) + 1 + 110 * (kind == "m2m")
    torch.manual_seed(1)
    model = model_class(model_class.config_class(vocab_size=size, **settings))
    for name, values in [*model.named_parameters(), *model.named_buffers()]:
        if name.endswith("bias") and values.is_floating_point():
            values.data.normal_(std=0.3)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if kind == "encoder":
        save_modules(folder, {"pooling_mode_mean_tokens": True})
    return folder


def save_modules(folder, pooling, dense=None):
    """The files of sentence-transformers. `dense` is a linear layer, which gets a tanh."""
    configs = {"Pooling": pooling}
    if dense:
        configs["Dense"] = {"activation_function": "torch.nn.modules.activation.Tanh"}
    for name, config in configs.items():
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "config.json").write_text(json.dumps(config))
    if dense:
        save_file(dense.state_dict(prefix="linear."), folder / "Dense" / "model.safetensors")
    modules = [
        {"type": f"sentence_transformers.models.{name}", "path": name * (name in configs)}
        for name in ("Transformer", *configs, "Normalize")
    ]
    (folder / "modules.json").write_text(json.dumps(modules))


def _load(auto_class, name):
    model = auto_class.from_pretrained(name, use_kernels=False, dtype=torch.float32)
    return hf.AutoTokenizer.from_pretrained(name), model.requires_grad_(False)


def plain_masked(name, texts):
    tokenizer, model = _load(hf.AutoModelForMaskedLM, name)
    for text in texts:
        tokens, total = tokenizer(text, return_tensors="pt")["input_ids"][0], 0.0
        for start in range(1, 7):
            places = list(range(start, len(tokens) - 1, 6))
            masked = tokens.clone()
            masked[places] = tokenizer.mask_token_id
            total += model(masked[None]).logits[0].log_softmax(1)[places, tokens[places]].sum()
        yield float(total), len(tokens) - 2


def plain_causal(name, texts):
    tokenizer, model = _load(hf.AutoModelForCausalLM, name)
    for text in texts:
        framed = tokenizer.bos_token + text + tokenizer.eos_token
        tokens = tokenizer(framed, return_tensors="pt")["input_ids"]
        count = tokens.size(1) - 1
        yield -float(model(tokens, labels=tokens).loss) * count, count


def plain_translation(name, pairs, prefix="", codes=None):
    tokenizer, model = _load(hf.AutoModelForSeq2SeqLM, name)
    if codes:
        tokenizer.src_lang, tokenizer.tgt_lang = codes
    for source, text in pairs:
        inputs = tokenizer(prefix + source, text_target=text, return_tensors="pt")
        [labels] = inputs["labels"]
        log_probs = model(**inputs).logits[0].log_softmax(1)[range(len(labels)), labels]
        if codes:  # The target's code is given.
            log_probs = log_probs[:-1] if labels[-1] != tokenizer.eos_token_id else log_probs[1:]
        yield float(log_probs.sum()), len(log_probs)


def plain_cosines(name, pairs, pool=lambda states: states.mean(0)):
    tokenizer, model = _load(hf.AutoModel, name)
    for pair in pairs:
        states = (model(**tokenizer(own, return_tensors="pt")).last_hidden_state for own in pair)
        yield float(torch.cosine_similarity(*(pool(own[0]) for own in states), dim=0)), 1
