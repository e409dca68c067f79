"""The memory that chat engines and agents take as `memory=`."""

import asyncio
import uuid
from typing import Any, NoReturn, Self, Unpack, get_args

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.memory import Memory
from llama_index.core.memory.memory import DEFAULT_TOKEN_LIMIT
from llama_index.core.storage.chat_store.base_db import MessageStatus
from pydantic import PrivateAttr

from vividmemory import InvalidInputError, VividMemory
from vividmemory.adapting import Bridge, BridgeOptions, Placement, checks_options
from vividmemory_llamaindex import checks, prompt
from vividmemory_llamaindex.conversation import Conversation
from vividmemory_llamaindex.lines import to_lines, to_message


class VividChatMemory(Memory):
    """One conversation of one user: a durable transcript, with recall from all the others.

    `token_limit` caps the transcript that the model sees; the recalled block has its own `budget`.
    Each block stays before its question, or with `placement="system"` in a system message.
    Without a `session`, here or on `memory`, the conversation is a new one. A `subagent`, which by
    default is one that a tool runs, recalls but stores no memories.
    """

    _conversation: Conversation = PrivateAttr()
    _memory: VividMemory = PrivateAttr()
    _placement: Placement = PrivateAttr()
    _handed_out: tuple[ChatMessage, str | None] | None = PrivateAttr(None)

    @checks_options
    def __init__(
        self,
        memory: VividMemory,
        session: str | None = None,
        *,
        token_limit: int = DEFAULT_TOKEN_LIMIT,
        placement: Placement = "user",
        subagent: bool | None = None,
        **options: Unpack[BridgeOptions],
    ) -> None:
        memory = checks.one_users(memory, options.get("incognito", False)).scoped(session=session)
        if placement not in get_args(Placement):
            raise InvalidInputError(f'placement must be "user" or "system", not {placement!r:.40}.')
        super().__init__(
            session_id=memory.session or str(uuid.uuid4()),
            token_limit=checks.positive(token_limit, "token_limit"),
            # The default loads tiktoken, which may download. The engine does our counting.
            tokenizer_fn=str.split,
        )
        bridge = Bridge(**options)
        self._memory = bridge.bind(memory, self.session_id)
        self._conversation = Conversation(self._memory, self.session_id, bridge, subagent)
        self._placement = placement

    @property
    def scoped_memory(self) -> VividMemory:
        """The engine in this session and workspace, for tools, retrievers and subagents."""
        return self._memory

    @classmethod
    def class_name(cls) -> str:
        """Return the name by which LlamaIndex knows this class."""
        return "VividChatMemory"

    @classmethod
    def from_defaults(cls, *_args: Any, **_kwargs: Any) -> NoReturn:
        """Raise `InvalidInputError`: there is no default store or user, so use the constructor."""
        raise InvalidInputError(
            "VividChatMemory has no default store or user. "
            "Pass memory=VividChatMemory(memory.scoped(user=...), session=...)."
        )

    def get(self, input: str | ChatMessage | None = None, **_kwargs: Any) -> list[ChatMessage]:
        """Return the newest messages that fit, and what the question recalls.

        It stores no turn, unless the question is a request to forget.
        """
        asked = (input.content or "") if isinstance(input, ChatMessage) else input
        view = self._conversation.view(asked, self.token_limit, self._placement)
        messages = [to_message(line) for line in view.lines]
        if asked is not None and not view.holds_question:
            prompt.disarm_placeholders(messages)
        if view.request:
            prompt.apply_request(messages, view.request)
        if view.holds_question:
            self._handed_out = messages[-1], messages[-1].content
        return messages

    def get_all(self, status: MessageStatus | None = None) -> list[ChatMessage]:
        """Return the whole transcript, without any block. Nothing in it is ever archived."""
        if status == MessageStatus.ARCHIVED:
            return []
        return [to_message(line) for line in self._conversation.lines()]

    def put(self, message: ChatMessage) -> None:
        """Add one message, as `put_messages` does."""
        self.put_messages([message])

    def put_messages(self, messages: list[ChatMessage]) -> None:
        """Add to the transcript, and store the questions and final answers for the long term."""
        handed_out, self._handed_out = self._handed_out, None
        # An agent with a state wraps the last message that it was given, in place.
        was_rewritten = handed_out is not None and handed_out[0].content != handed_out[1]
        self._conversation.add(to_lines(messages), was_rewritten)

    def set(self, messages: list[ChatMessage], *, restarts: bool = False) -> None:
        """Replace the transcript. Only an unanswered question at its end becomes a memory.

        `restarts` says that the user edited the first message, which abandons all that was said.
        """
        self._conversation.replace(to_lines(messages), restarts)

    def reset(self) -> None:
        """Empty the transcript. Long-term memory stays."""
        self._conversation.clear()

    async def aget(
        self, input: str | ChatMessage | None = None, **_kwargs: Any
    ) -> list[ChatMessage]:
        """Like `get`, off the event loop."""
        return await asyncio.to_thread(self.get, input)

    async def aget_all(self, status: MessageStatus | None = None) -> list[ChatMessage]:
        """Like `get_all`, off the event loop."""
        return await asyncio.to_thread(self.get_all, status)

    async def aput(self, message: ChatMessage) -> None:
        """Like `put`, off the event loop."""
        await asyncio.to_thread(self.put, message)

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        """Like `put_messages`, off the event loop."""
        await asyncio.to_thread(self.put_messages, messages)

    async def aset(self, messages: list[ChatMessage], *, restarts: bool = False) -> None:
        """Like `set`, off the event loop."""
        await asyncio.to_thread(self.set, messages, restarts=restarts)

    async def areset(self, status: MessageStatus | None = None) -> None:
        """Like `reset`, off the event loop. With the status "archived", it does nothing."""
        if status != MessageStatus.ARCHIVED:
            await asyncio.to_thread(self.reset)

    def __deepcopy__(self, _memo: object = None) -> Self:
        return self  # a workflow copies its state, and later writes must not go to a copy

    # A Context that could save its memory would ignore the next run's `memory=`, and so give
    # one user's history to another. When saving fails, it leaves the memory out.

    def to_dict(self, **_kwargs: Any) -> NoReturn:
        """Raise `InvalidInputError`: the state is in the store, and cannot be serialised."""
        self.__getstate__()

    def __getstate__(self) -> NoReturn:
        raise InvalidInputError(
            "A VividChatMemory cannot be serialised: its state is in the store. "
            "Make a new one for the same session, and pass it as memory= on every run."
        )

    def __repr_args__(self) -> list[tuple[str, object]]:
        return [("session", self.session_id), ("token_limit", self.token_limit)]
