"""A durable `BaseChatMessageHistory`."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.messages import BaseMessage

from vividmemory import InvalidInputError, VividMemory
from vividmemory.adapting import Bridge, Failure, Level, checks_options, read_batch
from vividmemory_langchain.identity import require_user
from vividmemory_langchain.messages import as_dicts, from_transcript, last_turn, to_transcript
from vividmemory_langchain.run import current_runtime, run_options, with_run_options


class VividChatMessageHistory(BaseChatMessageHistory):
    """One session's transcript, kept across restarts and synced to long-term memory.

    LangChain gives a history no query, so it cannot recall: pair it with `VividRetriever`.

    Args:
        memory: The engine, scoped to the user whose transcript this is.
        session: The transcript's name. By default the memory's session, or "default".
        budget: The most tokens that `messages` returns. The newest messages are kept, and a
            tool call is never parted from its results. The stored transcript stays whole.
        sync: Also store the user's messages and the answers as long-term memories.
        workspace: The workspace that the transcript and the memories belong to.
        writes_to: The scope of the memories, if not that workspace or, without one, global.
        llm: A model for background sleep.
        on_error: Called with a `Failure` when a read or write fails.
        raise_errors: Raise such a failure, rather than go on.
    """

    @checks_options
    def __init__(
        self,
        memory: VividMemory,
        session: str | None = None,
        *,
        budget: int | None = None,
        sync: bool = True,
        workspace: str | None = None,
        writes_to: Level | None = None,
        llm: Any = None,
        on_error: Callable[[Failure], None] | None = None,
        raise_errors: bool = False,
    ) -> None:
        require_user(memory)
        # Checked now, or the failure policy would turn the mistake into an empty transcript.
        if budget is not None and (not isinstance(budget, int) or budget < 0):
            raise InvalidInputError(
                f"The transcript's budget must be None or 0 or more tokens, not {budget!r}."
            )
        self.session = session or memory.session or "default"
        self._own_memory = memory.scoped(workspace=workspace, writes_to=writes_to, llm=llm)
        self._budget = budget
        self._bridge = Bridge(sync=sync, on_error=on_error, raise_errors=raise_errors)

    @property
    def _memory(self) -> VividMemory:
        memory = self._own_memory
        return with_run_options(memory, run_options(current_runtime(), memory.user))

    @property
    def messages(self) -> list[BaseMessage]:
        """The transcript, oldest first. Assigning replaces it, and deletes no memory."""
        entries = []
        with self._bridge.guard("recall", self._memory):
            entries = self._memory.sessions.transcript(self.session, budget=self._budget)
        return [from_transcript(entry) for entry in entries]

    @messages.setter
    def messages(self, messages: list[BaseMessage]) -> None:
        messages = read_batch(messages, "messages")
        if self._memory.incognito:
            return
        with self._bridge.guard("write", self._memory):
            self._memory.sessions.replace(self.session, [to_transcript(m) for m in messages])
        self._bridge.store(self._memory, [], session=self.session, history=last_turn(messages))

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        """Add messages to the transcript, and store their turns in long-term memory."""
        messages = read_batch(messages, "messages")
        if self._memory.incognito:
            return
        earlier: list[dict[str, Any]] = []
        with self._bridge.guard("write", self._memory):
            earlier = self._memory.sessions.recent(self.session, 0)
            self._memory.sessions.append(self.session, [to_transcript(m) for m in messages])
        self._bridge.store(self._memory, as_dicts(messages), session=self.session, history=earlier)

    def clear(self) -> None:
        """Empty the transcript. Long-term memory is kept."""
        with self._bridge.guard("write", self._memory):
            self._memory.sessions.clear(self.session)
        self._bridge.end(self._memory, self.session)
