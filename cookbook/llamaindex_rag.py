"""Chat over your own documents in LlamaIndex. One store holds the documents and the users."""

from tempfile import TemporaryDirectory

import models
from llama_index.core import Document
from llama_index.core.chat_engine import ContextChatEngine

from vividmemory import VividMemory
from vividmemory_llamaindex import VividChatMemory, VividRetriever

PAGES = [
    Document(text="Refunds take 14 days.", id_="refunds"),
    Document(text="Shipping is free above 50 euros.", id_="shipping"),
    Document(text="The shop is closed on Mondays.", id_="hours"),
]
CONTEXT = "Use these documents where they help.\n<documents>\n{context_str}\n</documents>"

llm = models.llamaindex_llm(models.command_line(__doc__).parse_args().model)

with TemporaryDirectory() as folder, VividMemory(folder) as memory:
    retriever = VividRetriever.from_documents(PAGES, memory.scoped(user="shop"), similarity_top_k=2)

    def say(session: str, text: str) -> None:
        chat = VividChatMemory(memory.scoped(user="ana"), session=session)
        engine = ContextChatEngine.from_defaults(
            retriever, llm=llm, memory=chat, context_template=CONTEXT
        )
        print(f"ana: {text}\n  model: {engine.chat(text)}")

    say("monday", "When do I get my money back?")  # from the documents
    say("monday", "My order number is 4417.")
    say("friday", "What was my order number?")  # from Ana's memory
