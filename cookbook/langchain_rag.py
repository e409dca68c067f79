"""Answer from a folder of files in LangChain. The same store remembers the user."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import models
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRequest, dynamic_prompt
from langchain_classic.indexes import SQLRecordManager
from langchain_core.documents import Document
from langchain_core.indexing import index
from langchain_text_splitters import RecursiveCharacterTextSplitter

from vividmemory import VividMemory
from vividmemory_langchain import MemoryMiddleware, VividVectorStore

options = models.rag_options(__doc__)
model = models.langchain_model(options.model)


def chunks(folder: Path) -> Iterator[Document]:
    splitter = RecursiveCharacterTextSplitter(chunk_size=1500, chunk_overlap=150)
    for path in sorted([*folder.rglob("*.md"), *folder.rglob("*.txt")]):
        text = path.read_text(encoding="utf-8", errors="replace")
        yield from splitter.create_documents([text], [{"source": str(path.relative_to(folder))}])


with TemporaryDirectory() as scratch, VividMemory(place := options.store or scratch) as memory:
    # The files belong to no user, so they go into a space of their own.
    store = VividVectorStore(memory.space("files"))
    records = SQLRecordManager("files", db_url=f"sqlite:///{Path(place, 'indexed.sqlite3')}")
    records.create_schema()
    done = index(chunks(options.folder), records, store, cleanup="full", key_encoder="sha256")
    print("{num_added} added, {num_skipped} unchanged, {num_deleted} deleted".format(**done))

    retriever = store.as_retriever(
        search_type="similarity_score_threshold", search_kwargs={"k": 3, "score_threshold": 0.5}
    )

    @dynamic_prompt
    def with_documents(request: ModelRequest) -> str:
        found = retriever.invoke(request.state["messages"][-1].text)
        print("  sources:", ", ".join(page.metadata["source"] for page in found) or "none")
        pages = "\n".join(page.page_content for page in found)
        return f"Use these documents where they help.\n<documents>\n{pages}\n</documents>"

    agent = create_agent(model, middleware=[with_documents, MemoryMiddleware(memory)])

    for text in options.say:  # each in a new conversation
        print(f"ana: {text}")
        state = agent.invoke({"messages": text}, {"configurable": {"user_id": "ana"}})
        print(f"  model: {state['messages'][-1].text}")
