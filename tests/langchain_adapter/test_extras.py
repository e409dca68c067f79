"""A missing extra names its install command."""

import importlib
import sys

import pytest

import vividmemory_langchain
from vividmemory import MissingExtraError


def test_only_chain_memory_needs_langchain_classic(monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_classic", None)
    monkeypatch.delitem(sys.modules, "vividmemory_langchain")
    monkeypatch.delitem(sys.modules, "vividmemory_langchain.classic", raising=False)
    package = importlib.import_module("vividmemory_langchain")

    assert all(getattr(package, name) for name in package.__all__)
    with pytest.raises(MissingExtraError, match=r'pip install "vividmemory\[langchain-classic\]"'):
        from vividmemory_langchain import VividChainMemory  # noqa: F401


def test_an_unknown_name_is_still_an_attribute_error():
    assert not hasattr(vividmemory_langchain, "VividChainMemories")
