"""One way to talk through every adapter, with the providers' real clients."""

import asyncio
import json
from itertools import count

import agents
import anthropic
import openai
import pydantic_ai
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.anthropic import Anthropic
from llama_index.llms.openai import OpenAI
from pydantic_ai.messages import ModelMessagesTypeAdapter
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from tests.servers.providers import CLAUDE, GPT
from vividmemory.adapting import Bridge
from vividmemory_langchain import MemoryMiddleware, MemoryNodes, RecallState
from vividmemory_llamaindex import VividChatMemory, VividToolSpec
from vividmemory_openai_agents import MemoryRunner
from vividmemory_pydantic_ai import MemoryCapability

_sessions = count()


def weather() -> str:
    """Today's weather."""
    return "Drizzle over the harbour"


def build() -> str:
    """Build the image."""
    return "ERROR: write /var/lib/docker: no space left on device"


TOOLS = [weather, build]


def langchain_model(server, provider):
    if provider == "openai":
        return ChatOpenAI(model=GPT, base_url=server.url, api_key="none", max_retries=0)
    return ChatAnthropic(model=CLAUDE, base_url=server.url, api_key="none", max_tokens=99)


def llamaindex_llm(server, provider):
    if provider == "openai":
        return OpenAI(model=GPT, api_base=server.url, api_key="none", max_retries=0)
    return Anthropic(model=CLAUDE, base_url=server.url, api_key="none", max_retries=0)


class Chat:
    """Every turn builds its agent anew, as another worker would. Swap `memory` for a restart."""

    can_use_claude = True

    def __init__(self, server, memory, provider, **options):
        self.server, self.memory, self.provider = server, memory, provider
        self.options = {"raise_errors": True, **options}
        self.session = f"thread {next(_sessions)}"
        self.history, self.saved = [], []

    def without(self, option):
        return {name: value for name, value in self.options.items() if name != option}

    def say(self, *texts):
        for text in texts:
            self.saved.append(self.save())
            self.turn(text)

    def save(self):
        return list(self.history)

    def go_back(self, turn):
        """To how things stood before that turn, counted from 0."""
        self.history = list(self.saved[turn])


class Checkpointed(Chat):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.saver, self.model = InMemorySaver(), langchain_model(self.server, self.provider)
        self.config = self.thread = {"configurable": {"thread_id": self.session}}

    def agent(self):
        middleware = [MemoryMiddleware(self.memory, **self.options)]
        return create_agent(self.model, TOOLS, middleware=middleware, checkpointer=self.saver)

    def turn(self, text):
        config, self.config = self.config, self.thread
        for _ in self.agent().stream({"messages": [text]}, config, stream_mode="messages"):
            pass

    def save(self):
        return self.agent().get_state(self.config).config

    def go_back(self, turn):
        self.config = self.saved[turn]
        if "checkpoint_id" not in self.config["configurable"]:
            self.config = list(self.agent().get_state_history(self.thread))[-1].config


class Nodes(Checkpointed):
    def agent(self):
        nodes, model = MemoryNodes(self.memory, **self.options), self.model.bind_tools(TOOLS)
        graph = StateGraph(RecallState).add_node(nodes.recall).add_node(nodes.sync)
        graph.add_node("model", lambda state: {"messages": [model.invoke(nodes.messages(state))]})
        graph.add_node(ToolNode(list(map(tool, TOOLS))))
        graph.add_edge(START, "recall").add_edge("recall", "model").add_edge("tools", "model")
        graph.add_conditional_edges("model", tools_condition, {"tools": "tools", END: "sync"})
        return graph.compile(self.saver)


class Resent(Chat):
    """No checkpointer, no thread and no ids."""

    def turn(self, text):
        middleware = [MemoryMiddleware(self.memory, **self.options)]
        model = langchain_model(self.server, self.provider)
        result = create_agent(model, TOOLS, middleware=middleware).invoke(
            {"messages": [*self.history, text]}
        )
        self.history = [m.model_copy(update={"id": None}) for m in result["messages"]]


class LlamaIndexAgent(Chat):
    def chat_memory(self):
        return VividChatMemory(self.memory, self.session, **self.without("tools"))

    def turn(self, text):
        async def run():
            llm = llamaindex_llm(self.server, self.provider)
            own = VividToolSpec(self.memory).to_tool_list() if self.options.get("tools") else []
            await FunctionAgent(llm=llm, tools=TOOLS + own).run(text, memory=self.chat_memory())

        asyncio.run(run())

    def save(self):
        return self.chat_memory().get_all()

    def go_back(self, turn):
        self.chat_memory().set(self.saved[turn])


class PydanticAgent(Chat):
    """Its history is kept as JSON, and every other turn is streamed."""

    def turn(self, text):
        client = {"base_url": self.server.url, "api_key": "none"}
        if self.provider == "openai":
            model = OpenAIChatModel(GPT, provider=OpenAIProvider(**client))
        else:
            model = AnthropicModel(CLAUDE, provider=AnthropicProvider(**client))
        capability = MemoryCapability(self.memory, **self.options)
        agent = pydantic_ai.Agent(model, tools=TOOLS, capabilities=[capability])

        async def read(ctx, events):
            async for _ in events:
                pass

        async def run():
            async with agent:
                return await agent.run(
                    text,
                    message_history=ModelMessagesTypeAdapter.validate_python(self.history),
                    conversation_id=self.session,
                    event_stream_handler=read if len(self.saved) % 2 else None,
                )

        self.history = json.loads(asyncio.run(run()).all_messages_json())


class OpenAIAgent(Chat):
    """It speaks the Responses API whatever the provider, and every other turn is streamed."""

    can_use_claude = False

    def turn(self, text):
        runner = MemoryRunner(self.memory, **self.without("tools"))
        tools = [*map(agents.function_tool, TOOLS)]
        tools += runner.tools() if self.options.get("tools") else []

        async def run():
            session = agents.SQLiteSession(self.session)
            await session.add_items(self.history)
            async with openai.AsyncOpenAI(base_url=self.server.url, api_key="none") as client:
                model = agents.OpenAIResponsesModel(GPT, client)
                agent = agents.Agent("helper", model=model, tools=tools)
                if len(self.saved) % 2:
                    async for _ in runner.run_streamed(
                        agent, text, session=session
                    ).stream_events():
                        pass
                else:
                    await runner.run(agent, text, session=session)
            self.history = await session.get_items()
            session.close()

        asyncio.run(run())


class SdkLoop(Chat):
    def turn(self, text):
        bridge = Bridge(**self.options)
        memory = bridge.bind(self.memory)
        client = anthropic.Anthropic(base_url=self.server.url, api_key="none")
        content = text
        while content:
            self.history.append({"role": "user", "content": content})
            request = bridge.request(memory, self.history)
            reply = client.messages.create(model=CLAUDE, max_tokens=99, messages=request.messages)
            self.history.append({"role": "assistant", "content": reply.content})
            content = [
                {"type": "tool_result", "tool_use_id": use.id, "content": globals()[use.name]()}
                for use in reply.content
                if use.type == "tool_use"
            ]
        bridge.finish(memory, self.history, request)


ADAPTERS = {
    kind.__name__: kind for kind in (Checkpointed, LlamaIndexAgent, PydanticAgent, OpenAIAgent)
}
CHATS = ADAPTERS | {kind.__name__: kind for kind in (Nodes, Resent, SdkLoop)}
