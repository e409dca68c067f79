"""Asking a language model, away from any turn's path."""

from vividmemory.llm.openai_server import openai_compatible

__all__ = ["openai_compatible"]
