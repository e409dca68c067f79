"""A scripted chat model, and small readers of what it saw and what was stored."""

import json
import re
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import tool
from pydantic import Field

BLOCK = re.compile(r"<vividmemory>\n.*?</vividmemory>", re.DOTALL)
CAT = "My cat is called Miso"
ASK_CAT = "What is my cat called?"


class ScriptedModel(BaseChatModel):
    """Plays `script` in order, then answers `afterwards`. Records every request.

    A step is a text, a message, an exception to raise, or a function of the request.
    """

    script: list = Field(default_factory=list)
    afterwards: object = "Here is the answer you wanted"
    requests: list = Field(default_factory=list)
    offered_tools: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        self.offered_tools = list(tools)
        return self

    def _next(self, messages):
        self.requests.append(messages)
        step = self.script.pop(0) if self.script else self.afterwards
        if isinstance(step, Exception):
            raise step
        step = step(messages) if callable(step) else step
        return AIMessage(step) if isinstance(step, str) else step

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=self._next(messages))])

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        reply = self._next(messages)
        is_text = isinstance(reply.content, str)
        for piece in re.split(r"(?<= )", reply.content) if is_text else [reply.content]:
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        calls = [
            {"name": call["name"], "args": json.dumps(call["args"]), "id": call["id"], "index": i}
            for i, call in enumerate(reply.tool_calls)
        ]
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=calls))

    @property
    def blocks(self):
        """The memory blocks of each request so far."""
        return [BLOCK.findall(prompt_text(request)) for request in self.requests]

    @property
    def last_block(self):
        return "".join(self.blocks[-1])


@tool
def weather() -> str:
    """Today's weather."""
    return "Drizzle over the harbour"


def call(tool_name, **arguments):
    return AIMessage("", tool_calls=[{"name": tool_name, "args": arguments, "id": uuid4().hex}])


def prompt_text(messages):
    return "\n".join(message.text for message in messages)


def say(content, **fields):
    return {"messages": [{"role": "user", "content": content, **fields}]}


def as_user(user="ana", thread="t1"):
    given = {"user_id": user, "thread_id": thread}
    return {"configurable": {key: value for key, value in given.items() if value is not None}}


def stored(memory, **filters):
    """Every stored text, sorted, since the test clock gives them all one time."""
    return sorted(item.content for item in memory.list(limit=200, **filters).items)
