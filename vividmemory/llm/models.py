"""Turning the `llm=` argument into a function from a prompt to a text."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

from vividmemory.errors import InvalidInputError
from vividmemory.llm.replies import check_finished

Llm: TypeAlias = Callable[[str], str]


def choose_llm(llm: Any) -> Llm | None:
    """Adapt a model. Frameworks are known by their methods, so the engine imports none."""
    if llm is None:
        return None
    if hasattr(llm, "invoke"):  # LangChain: a chat model gives a message, an older one text
        return lambda prompt: _text_of(llm.invoke(prompt))
    if hasattr(llm, "complete"):  # LlamaIndex
        return lambda prompt: _text_of(llm.complete(prompt))
    if callable(llm) and not inspect.iscoroutinefunction(llm):
        return lambda prompt: llm(prompt)
    raise InvalidInputError(
        f"llm cannot be {type(llm).__name__}. Pass a plain function from a prompt to a text, a "
        "LangChain or LlamaIndex model, or vividmemory.llm.openai_compatible(url, model)."
    )


def _text_of(reply: Any) -> str:
    if isinstance(reply, str):
        return reply
    check_finished(getattr(reply, "response_metadata", None) or getattr(reply, "raw", None))
    return str(reply.text)
