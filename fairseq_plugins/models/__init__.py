"""Encoders, decoders, their building blocks and the named architectures."""

from fairseq_plugins.models import architectures as architectures
