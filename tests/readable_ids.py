"""Hooks that give each test a short id that is the same in every process, as xdist demands."""

import re
import unicodedata

import pytest

LONGEST = 40


def pytest_make_parametrize_id(val, argname):
    if isinstance(val, bytes):
        return argname  # They may hold a time stamp, as gzip's do.
    if not isinstance(val, str):
        return None
    # pytest would write anything but printable ASCII as an escape.
    letters = (own for own in unicodedata.normalize("NFKD", val) if not unicodedata.combining(own))
    words = re.sub(r"(?:[^!-~]|\\)+", " ", "".join(letters))
    return words.strip()[:LONGEST].rstrip() or argname


def pytest_generate_tests(metafunc):
    for mark in metafunc.definition.iter_markers("parametrize"):
        if any(isinstance(given, set | frozenset) for given in (*mark.args, *mark.kwargs.values())):
            pytest.fail(f"{metafunc.definition.name}: sort the set, whose order differs by process")
