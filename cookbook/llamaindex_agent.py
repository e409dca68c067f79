"""A LlamaIndex agent with a memory, and tools to search and correct it."""

import asyncio
from tempfile import TemporaryDirectory

import models
from llama_index.core.agent.workflow import FunctionAgent

from vividmemory import VividMemory
from vividmemory.tools import TOOL_NOTICE
from vividmemory_llamaindex import VividChatMemory, VividToolSpec

llm = models.llamaindex_llm(models.command_line(__doc__).parse_args().model)


async def converse(user: VividMemory, session: str, *texts: str) -> None:
    chat = VividChatMemory(user, session=session)
    tools = VividToolSpec(chat.scoped_memory).to_tool_list()  # bound to this user
    agent = FunctionAgent(llm=llm, tools=tools, system_prompt=f"You plan trips. {TOOL_NOTICE}")
    for text in texts:
        reply = await agent.run(text, memory=chat)  # pass the memory on every run
        print(f"{user.user}: {text}\n  model: {reply}")


async def main(folder: str) -> None:
    async with VividMemory(folder, user="ana") as ana:
        await converse(ana, "monday", "I always book a window seat.", "My sister lives in Oslo.")
        await converse(ana, "friday", "Which seat should you book for me?")


with TemporaryDirectory() as folder:
    asyncio.run(main(folder))
