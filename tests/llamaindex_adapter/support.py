"""A scripted chat model, and one way to drive every chat engine and agent."""

import asyncio
from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    LLMMetadata,
    ToolCallBlock,
)
from llama_index.core.chat_engine import (
    CondensePlusContextChatEngine,
    CondenseQuestionChatEngine,
    ContextChatEngine,
    SimpleChatEngine,
)
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.tools import ToolSelection
from pydantic import Field

CAT = "My cat is called Miso"
ASK_CAT = "What is my cat called?"
OPENING = "<vividmemory>"
ANSWER = "Noted."
HANDBOOK = "The office opens at nine."


class ScriptedModel(FunctionCallingLLM):
    """Plays `script`: texts, messages, errors or functions of the request. Then says ANSWER."""

    script: list[Any] = Field(default_factory=list)
    requests: list[Any] = Field(default_factory=list)

    @property
    def metadata(self):
        return LLMMetadata(
            is_chat_model=True, is_function_calling_model=True, context_window=100_000
        )

    @property
    def prompt(self):
        """The last request as text."""
        return text_of(self.requests[-1])

    def chat(self, messages, **_):
        self.requests.append([message.model_copy(deep=True) for message in messages])
        if "Standalone question" in self.prompt:
            return ChatResponse(message=assistant(self._condense(self.prompt)))
        reply = self.script.pop(0) if self.script else ANSWER
        if isinstance(reply, Exception):
            raise reply
        reply = reply(messages) if callable(reply) else reply
        return ChatResponse(message=assistant(reply) if isinstance(reply, str) else reply)

    def stream_chat(self, messages, **_):
        message = self.chat(messages).message
        text = message.content or ""
        return (ChatResponse(message=message, delta=delta) for delta in (text[:3], text[3:]))

    async def achat(self, messages, **_):
        return self.chat(messages)

    async def astream_chat(self, messages, **_):
        chunks = self.stream_chat(messages)

        async def stream():
            for chunk in chunks:
                yield chunk

        return stream()

    def complete(self, prompt, **_):
        return CompletionResponse(text=self._condense(prompt))

    async def acomplete(self, prompt, **_):
        return self.complete(prompt)

    def stream_complete(self, prompt, **_):
        raise AssertionError("Nothing streams a completion from a chat model.")

    astream_complete = stream_complete

    def _condense(self, prompt):
        """The follow-up question, unchanged."""
        after = prompt.replace("<Follow Up Message>", "Follow Up Input:").split("Follow Up Input:")
        return after[1].strip().splitlines()[0]

    def _prepare_chat_with_tools(self, tools, chat_history=None, **_):
        return {"messages": chat_history}

    def get_tool_calls_from_response(self, response, **_):
        return [
            ToolSelection(tool_id=b.tool_call_id, tool_name=b.tool_name, tool_kwargs=b.tool_kwargs)
            for b in response.message.blocks
            if isinstance(b, ToolCallBlock)
        ]


class Documents(BaseRetriever):
    def __init__(self, *texts):
        super().__init__()
        self.texts = texts

    def _retrieve(self, query_bundle):
        return [NodeWithScore(node=TextNode(text=text), score=1.0) for text in self.texts]


def user(content):
    return ChatMessage(role="user", content=content)


def assistant(content):
    return ChatMessage(role="assistant", content=content)


def call(tool, call_id="call-1", /, **arguments):
    return assistant([ToolCallBlock(tool_call_id=call_id, tool_name=tool, tool_kwargs=arguments)])


def result(content, call_id="call-1"):
    return ChatMessage(role="tool", content=content, additional_kwargs={"tool_call_id": call_id})


def weather(city: str = "Porto") -> str:
    """Today's weather."""
    return "Drizzle, 14 degrees"


def text_of(messages):
    return "\n".join(message.content or "" for message in messages)


def contents(messages):
    return [message.content for message in messages]


def stored(memory):
    """Long-term memory's texts, oldest first."""
    return [item.content for item in reversed(memory.list(limit=1000).items)]


def recalls(memory, note):
    return memory.reports.strength(note.id).recalls


def simple(model, chat, **options):
    return SimpleChatEngine.from_defaults(llm=model, memory=chat, **options)


def context(model, chat, retriever=None, **options):
    retriever = retriever or Documents(HANDBOOK)
    return ContextChatEngine.from_defaults(retriever, llm=model, memory=chat, **options)


def condense_plus_context(model, chat, retriever=None, **options):
    retriever = retriever or Documents(HANDBOOK)
    return CondensePlusContextChatEngine.from_defaults(retriever, llm=model, memory=chat, **options)


def condense_question(model, chat, retriever=None):
    queries = RetrieverQueryEngine.from_args(retriever or Documents(HANDBOOK), llm=model)
    return CondenseQuestionChatEngine.from_defaults(queries, llm=model, memory=chat)


def function_agent(model, **options):
    return FunctionAgent(llm=model, **{"tools": [weather], **options})


def react_agent(model, **options):
    return ReActAgent(llm=model, **{"tools": [weather], **options})


def workflow(model, **options):
    front = function_agent(model, name="front", description="Greets", **options)
    vet = function_agent(model, name="vet", description="Knows pets", **options)
    return AgentWorkflow([front, vet], root_agent="front")


def run(agent, question=None, **options):
    async def to_the_end():
        return str(await agent.run(user_msg=question, **options))

    return asyncio.run(to_the_end())


def chat(engine, question, **options):
    return str(engine.chat(question, **options))


def achat(engine, question, **options):
    return str(asyncio.run(engine.achat(question, **options)))


def stream_chat(engine, question, **options):
    return "".join(engine.stream_chat(question, **options).response_gen)


def astream_chat(engine, question, **options):
    async def to_the_end():
        response = await engine.astream_chat(question, **options)
        return "".join([token async for token in response.async_response_gen()])

    return asyncio.run(to_the_end())


def _through_engine(build, send):
    return lambda model, memory, question, **options: send(
        build(model, memory), question, **options
    )


def _through_agent(build, streaming):
    return lambda model, memory, question, **options: run(
        build(model, streaming=streaming), question, memory=memory, **options
    )


WAYS = (chat, achat, stream_chat, astream_chat)

# Each takes (model, chat memory, question) and returns the answer.
CALLERS = {
    **{
        f"{build.__name__}-{send.__name__}": _through_engine(build, send)
        for build in (simple, context, condense_plus_context)
        for send in WAYS
    },
    **{
        f"{build.__name__}-{'streaming' if streaming else 'whole'}": _through_agent(
            build, streaming
        )
        for build in (function_agent, react_agent, workflow)
        for streaming in (False, True)
    },
}
