"""Chat over a folder of files in LlamaIndex. The same store remembers the user."""

from tempfile import TemporaryDirectory

import models
from llama_index.core import SimpleDirectoryReader
from llama_index.core.chat_engine import ContextChatEngine

from vividmemory import VividMemory
from vividmemory_llamaindex import VividChatMemory, VividVectorStore

CONTEXT = "Use these documents where they help.\n<documents>\n{context_str}\n</documents>"

options = models.rag_options(__doc__)
llm = models.llamaindex_llm(options.model)

with TemporaryDirectory() as scratch, VividMemory(options.store or scratch) as memory:
    # With lasting ids, a file's chunks replace those of an earlier run.
    files = SimpleDirectoryReader(
        options.folder, recursive=True, required_exts=[".md", ".txt"], filename_as_id=True
    ).load_data()
    # The files belong to no user, so they go into a space of their own.
    store = VividVectorStore.from_documents(files, memory.space("files"))
    for gone in {node.ref_doc_id or node.id_ for node in store.get_nodes()} - {
        f.id_ for f in files
    }:
        store.delete(gone)

    retriever = store.as_index().as_retriever(
        similarity_top_k=3, vector_store_kwargs={"similarity_cutoff": 0.5}
    )

    for text in options.say:  # each in a new conversation
        chat = VividChatMemory(memory.scoped(user="ana"))
        engine = ContextChatEngine.from_defaults(
            retriever, llm=llm, memory=chat, context_template=CONTEXT
        )
        answer = engine.chat(text)
        sources = ", ".join(node.metadata["file_name"] for node in answer.source_nodes)
        print(f"ana: {text}\n  sources: {sources or 'none'}\n  model: {answer}")
