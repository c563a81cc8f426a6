"""The layer for documents around systems that need no training."""

import string

import numpy as np

from fairseq_plugins.text.documents.reader import Reader
from fairseq_plugins.text.documents.restoring import restore
from fairseq_plugins.text.documents.segments import WORD
from fairseq_plugins.text.languages import conventions_of
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.truecasers import FirstWordTruecaser

ORDINARY = """a the is are in into on at to and with of for my not very woman man men boy girl dog
dogs car red big young book park water reading jumps runs singing dancing sees writes met today
save changes us it he she says sits stop t-shirt love this"""
VOCABULARY = {
    *ORDINARY.split(),
    "London",
    "NASA",
    *string.ascii_letters,
    *"0123456789.,;:!?'\"()-/%",
}


def english_reader(**options):
    pipeline = Pipeline("en", truecaser=FirstWordTruecaser(ORDINARY.split()))
    return Reader(pipeline, VOCABULARY, Pipeline("cs"), **options)


def copying(text):
    """A system that gives its input back, with a true alignment."""
    return text, np.eye(len(WORD.findall(text)))


def backwards(text):
    words = WORD.findall(text)
    return " ".join(words[::-1]) + ".", np.eye(len(words))[::-1]


def writing(translation, *links):
    """A system that writes this, each word aligned to the source word of that number."""

    def system(text):
        return translation, np.eye(len(WORD.findall(text)))[list(links)] if links else None

    return system


def through(system, line, reader=None):
    document, czech = (reader or english_reader()).read(line), conventions_of("cs")
    texts = (restore(own, *system(own.text), czech).text for own in document.segments)
    return document.join(list(texts))
