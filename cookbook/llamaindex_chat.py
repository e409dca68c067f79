"""A LlamaIndex chat engine that remembers a user from one session to the next."""

from tempfile import TemporaryDirectory

import models
from llama_index.core.chat_engine import SimpleChatEngine

from vividmemory import VividMemory
from vividmemory_llamaindex import VividChatMemory

llm = models.llamaindex_llm(models.command_line(__doc__).parse_args().model)


def converse(folder: str, session: str, *texts: str) -> None:
    with VividMemory(folder, user="ana") as ana:
        # A session keeps its own transcript, and recalls from all the others.
        chat = VividChatMemory(ana, session=session)
        engine = SimpleChatEngine.from_defaults(llm=llm, memory=chat)
        for text in texts:
            print(f"ana: {text}\n  model: {engine.chat(text)}")


with TemporaryDirectory() as folder:
    converse(folder, "monday", "My cat is called Miso.", "I work at a bakery.")
    converse(folder, "friday", "What is my cat called?")
