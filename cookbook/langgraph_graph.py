"""A hand-built LangGraph graph, with a node that recalls and a node that stores."""

from tempfile import TemporaryDirectory

import models
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

from vividmemory import VividMemory
from vividmemory_langchain import MemoryNodes, RecallState

model = models.langchain_model(models.command_line(__doc__).parse_args().model)

with TemporaryDirectory() as folder, VividMemory(folder) as memory:
    nodes = MemoryNodes(memory)

    def answer(state: RecallState) -> dict:
        return {"messages": [model.invoke(nodes.messages(state))]}  # the history and the block

    builder = StateGraph(RecallState).add_sequence([nodes.recall, answer, nodes.sync])
    # The checkpointer holds one thread's messages. The memory reaches across threads.
    graph = builder.add_edge(START, "recall").compile(checkpointer=InMemorySaver())

    def say(thread: str, text: str) -> None:
        config = {"configurable": {"user_id": "ana", "thread_id": thread}}
        reply = graph.invoke({"messages": [text]}, config)["messages"][-1]
        print(f"ana: {text}\n  model: {reply.text}")

    say("monday", "I moved to Porto last spring.")
    say("monday", "I play the cello on Sundays.")
    say("friday", "Which city did I move to?")
