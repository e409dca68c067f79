"""Chat over a folder of files in LlamaIndex. The same store remembers the user."""

from tempfile import TemporaryDirectory

import models
from llama_index.core import SimpleDirectoryReader
from llama_index.core.chat_engine import ContextChatEngine
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from vividmemory import VividMemory
from vividmemory_llamaindex import VividChatMemory, VividVectorStore

CONTEXT = "Use these documents where they help.\n<documents>\n{context_str}\n</documents>"


class NeverEmpty(BaseNodePostprocessor):
    """Given no nodes, the engine would skip the model, which may still answer from memory."""

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        return nodes or [NodeWithScore(node=TextNode(text="No document bears on this."))]


options = models.rag_options(__doc__)
llm = models.llamaindex_llm(options.model)

with TemporaryDirectory() as scratch, VividMemory(options.store or scratch) as memory:
    # With lasting ids, a file's chunks replace those of an earlier run.
    files = SimpleDirectoryReader(
        options.folder, recursive=True, required_exts=[".md", ".txt"], filename_as_id=True
    ).load_data()
    # The files belong to no user, so they go into a space of their own.
    store = VividVectorStore.from_documents(files, memory.space("files"))
    stored = {node.ref_doc_id or node.id_ for node in store.get_nodes()}
    for gone in stored - {file.id_ for file in files}:
        store.delete(gone)

    retriever = store.as_index().as_retriever(
        similarity_top_k=3, vector_store_kwargs={"similarity_cutoff": 0.5}
    )

    for text in options.say:  # each in a new conversation
        chat = VividChatMemory(memory.scoped(user="ana"))
        engine = ContextChatEngine.from_defaults(
            retriever,
            llm=llm,
            memory=chat,
            context_template=CONTEXT,
            node_postprocessors=[NeverEmpty()],
        )
        answer = engine.chat(text)
        sources = ", ".join(node.metadata.get("file_name", "none") for node in answer.source_nodes)
        print(f"ana: {text}\n  sources: {sources}\n  model: {answer}")
