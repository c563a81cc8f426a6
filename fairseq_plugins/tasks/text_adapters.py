"""Our text processing in the form of fairseq's --tokenizer and --bpe: strings in, strings out."""

from dataclasses import dataclass

from fairseq.data.encoders import register_bpe, register_tokenizer
from fairseq.dataclass import FairseqDataclass

from fairseq_plugins.models.config import option
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.segmentation import load_segmentation
from fairseq_plugins.text.tokenizers import DEFAULT_STYLE, make_tokenizer


@dataclass
class TokenizerConfig(FairseqDataclass):
    tokenizer_lang: str = option("en", "language of the text to tokenise")
    detokenizer_lang: str = option("", "language of the text to detokenise, if it differs")
    tokenizer_style: str = option(DEFAULT_STYLE, "qt21, moses or none")


@register_tokenizer("morph", dataclass=TokenizerConfig)
class MorphTokenizer:
    def __init__(self, cfg: TokenizerConfig):
        self.source = make_tokenizer(cfg.tokenizer_lang, cfg.tokenizer_style)
        self.target = make_tokenizer(
            cfg.detokenizer_lang or cfg.tokenizer_lang, cfg.tokenizer_style
        )

    def encode(self, line: str) -> str:
        return " ".join(self.source.tokenize(line))

    def decode(self, tokens: str) -> str:
        return self.target.detokenize(tokens.split())


class PipelineAdapter:
    def __init__(self, pipeline: Pipeline):
        self.pipeline = pipeline

    def encode(self, line: str) -> str:
        return " ".join(self.pipeline.encode(line))

    def decode(self, pieces: str) -> str:
        return self.pipeline.decode(pieces.split())


@dataclass
class SegmenterConfig(FairseqDataclass):
    segmentation_file: str = option("", "file from `morphmt segment learn`")


@register_bpe("morph", dataclass=SegmenterConfig)
class MorphSegmenter(PipelineAdapter):
    def __init__(self, cfg: SegmenterConfig):
        if not cfg.segmentation_file:
            raise InputError("--bpe morph needs --segmentation-file")
        super().__init__(load_segmentation(cfg.segmentation_file))
