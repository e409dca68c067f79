"""One question to a model, within a time limit, and its reply as a validated record."""

import threading
import time
from bisect import bisect_right
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from vividmemory.config import describe
from vividmemory.config.knowledge import LlmConfig
from vividmemory.errors import LlmError
from vividmemory.llm.models import Llm
from vividmemory.llm.prompts import LONGEST_TEXT
from vividmemory.llm.replies import answer_in
from vividmemory.text.token_count import estimate_tokens

_Reply = TypeVar("_Reply", bound=BaseModel)
_LONGEST_REPLY = 1_000_000
_PROMPT_SHARE = 5 / 8  # of the context; the reply needs the rest
_TEXT_LENGTHS = range(40, LONGEST_TEXT + 1, 40)


@dataclass(frozen=True, slots=True)
class Asker:
    llm: Llm
    rules: LlmConfig
    check_open: Callable[[], None]
    """Raises once the store is closed, so that closing never waits for a model."""

    def overflows(self, prompt: str) -> bool:
        """Whether a prompt leaves too little of the model's context for the reply."""
        return estimate_tokens(prompt) > _PROMPT_SHARE * self.rules.context_tokens

    def fitted(self, prompt_of: Callable[[int], str]) -> str:
        """Return the prompt at the greatest length of its texts that fits, or at the least."""
        fitting = bisect_right(_TEXT_LENGTHS, False, key=lambda n: self.overflows(prompt_of(n)))
        return prompt_of(_TEXT_LENGTHS[max(0, fitting - 1)])

    def ask(self, prompt: str, shape: type[_Reply]) -> _Reply:
        text = self._complete(prompt)
        try:
            return shape.model_validate(answer_in(text))
        except ValidationError as error:
            raise LlmError(
                f"The LLM's reply has the wrong shape ({describe(error):.300}). Nothing was "
                "changed: try again, or use a stronger model."
            ) from None

    def _complete(self, prompt: str) -> str:
        reply: Future[object] = Future()

        def run() -> None:
            try:
                reply.set_result(self.llm(prompt))
            except Exception as error:  # noqa: BLE001 - raised again below, in the caller's thread
                reply.set_exception(error)

        # A daemon, since a call that hangs cannot be stopped, and must not hold up the exit.
        threading.Thread(target=run, name="vividmemory-llm", daemon=True).start()
        deadline = time.monotonic() + self.rules.timeout_seconds
        while not wait([reply], 0.05).done:
            self.check_open()
            if time.monotonic() > deadline:
                raise LlmError(
                    f"The LLM did not answer in {self.rules.timeout_seconds:g} seconds. Nothing "
                    "was changed: try again, or raise llm.timeout_seconds."
                )
        if isinstance(error := reply.exception(), LlmError):
            raise error
        if error:
            raise LlmError(f"The LLM failed, and nothing was changed: {error!r:.300}") from error
        if not isinstance(text := reply.result(), str):
            raise LlmError(f"llm must return text, and returned {type(text).__name__}.")
        if len(text) > _LONGEST_REPLY:
            raise LlmError(f"The LLM's reply is over {_LONGEST_REPLY:,} characters. Try again.")
        return text
