"""Encoders, decoders, their building blocks and the named architectures."""

from fairseq_plugins.models import cgru as cgru
