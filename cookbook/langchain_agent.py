"""A LangChain agent that remembers each user from one thread to the next."""

from tempfile import TemporaryDirectory

import models
from langchain.agents import create_agent

from vividmemory import VividMemory
from vividmemory_langchain import MemoryMiddleware

model = models.langchain_model(models.command_line(__doc__).parse_args().model)

with TemporaryDirectory() as folder, VividMemory(folder) as memory:
    # The middleware stores and recalls by itself. The tools let the model search further.
    agent = create_agent(model, middleware=[MemoryMiddleware(memory, tools=True)])

    def say(user: str, thread: str, text: str) -> None:
        config = {"configurable": {"user_id": user, "thread_id": thread}}
        reply = agent.invoke({"messages": text}, config)["messages"][-1]
        print(f"{user}: {text}\n  model: {reply.text}")

    say("ana", "monday", "I'm allergic to peanuts.")
    say("ana", "monday", "My cat is called Miso.")
    say("ana", "friday", "Is there any food that I should avoid?")
    say("ben", "friday", "What is my cat called?")  # Ben has a memory of his own
