"""LlamaIndex's nodes as documents, and back."""

import asyncio
from collections.abc import Iterable, Sequence
from copy import deepcopy

from llama_index.core.ingestion import run_transformations
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.node_parser.node_utils import build_nodes_from_splits
from llama_index.core.schema import BaseNode, TextNode, TransformComponent
from llama_index.core.schema import Document as WholeDocument
from llama_index.core.storage.docstore.utils import doc_to_json, json_to_doc
from pydantic_core import to_jsonable_python

from vividmemory import Document, Hit, InvalidInputError, Memory, VividMemory
from vividmemory.adapting import Documents, around_the_match, read_batch

LONGEST = 2_500
"""The characters of an unsplit text that a prompt gets: about as many as a default chunk has."""


class NodeKeeper:
    """Inserts, gets and deletes nodes, with the method names and meanings of an index."""

    _memory: VividMemory

    def insert_nodes(self, nodes: Iterable[BaseNode]) -> None:
        """Add or replace nodes or whole documents, all or none."""
        self._memory.documents.add(map(as_draft, nodes))

    def get_nodes(self, node_ids: Sequence[str]) -> list[BaseNode]:
        """Return the nodes with these ids, leaving out unknown ones."""
        return list(map(as_given, self._memory.documents.get(node_ids)))

    def delete_nodes(self, node_ids: Sequence[str]) -> None:
        """Delete the nodes with these ids, passing over unknown ones."""
        self._memory.documents.forget(node_ids)

    def delete_ref_doc(self, ref_doc_id: str) -> None:
        """Delete a document, and the nodes that it was split into."""
        self.delete_nodes([ref_doc_id, *parts_of(self._memory.documents, {ref_doc_id})])

    async def ainsert_nodes(self, nodes: Iterable[BaseNode]) -> None:
        """Like `insert_nodes`, off the event loop."""
        await asyncio.to_thread(self.insert_nodes, nodes)

    async def adelete_nodes(self, node_ids: Sequence[str]) -> None:
        """Like `delete_nodes`, off the event loop."""
        await asyncio.to_thread(self.delete_nodes, node_ids)

    async def adelete_ref_doc(self, ref_doc_id: str) -> None:
        """Like `delete_ref_doc`, off the event loop."""
        await asyncio.to_thread(self.delete_ref_doc, ref_doc_id)


class _Splitter(SentenceSplitter):
    def split_text_metadata_aware(self, text: str, metadata_str: str) -> list[str]:
        """Leave metadata out of a chunk's size. It is not embedded, and may be the longer."""
        return self.split_text(text)


def load(
    store: Documents,
    given: Iterable[BaseNode],
    transformations: Sequence[TransformComponent] | None,
) -> None:
    """Transform documents and add them in place of their earlier nodes, whatever their ids were."""
    given = read_batch(map(_checked, given), "documents")
    if transformations is None:
        nodes = [part for node in given for part in _split_if_long(node)]
    elif isinstance(transformations, list | tuple) and all(map(callable, transformations)):
        nodes = list(run_transformations(given, transformations))
    else:
        raise InvalidInputError("transformations must be a list, such as [SentenceSplitter()].")
    wholes = {node.node_id for node in given if isinstance(node, WholeDocument)}
    sources = {node.source_node.node_id for node in nodes if node.source_node}
    store.add(map(as_draft, nodes), instead_of=[*wholes, *parts_of(store, wholes | sources)])


def _split_if_long(node: BaseNode) -> Sequence[BaseNode]:
    if not isinstance(node, WholeDocument) or len(node.get_content()) <= LONGEST:
        return [node]
    # With lasting ids, a chunk that has not changed is not embedded again.
    splitter = _Splitter(
        chunk_size=512, chunk_overlap=40, id_func=lambda place, whole: f"{whole.node_id}#{place}"
    )
    return splitter([node])


def source_of(memory: Memory) -> str | None:
    """Return the id of the document that a stored node was split from."""
    assert memory.document is not None
    attachment = memory.document.attachment
    return attachment.get("source") if "llama_index" in attachment else None


def parts_of(store: Documents, sources: set[str]) -> list[str]:
    return keys_of(store.list(where=lambda memory: source_of(memory) in sources))


def keys_of(memories: Iterable[Memory]) -> list[str]:
    return [memory.document.key for memory in memories if memory.document]


def as_given(memory: Memory) -> BaseNode:
    assert memory.document is not None
    frame = memory.document.attachment.get("llama_index")
    node = json_to_doc(deepcopy(frame)) if frame else TextNode()
    node.id_, node.metadata = memory.document.key, deepcopy(memory.metadata)
    node.set_content(memory.content)
    return node


def as_retrieved(hit: Hit, size: int | None) -> BaseNode:
    """Return a text node, as an index does. `NodeWithScore.text` fails on a whole document.

    A node that the application made comes back as it was. Other text is cut to `size`.
    """
    assert hit.memory.document is not None
    given = as_given(hit.memory)
    if "llama_index" not in hit.memory.document.attachment:
        given.set_content(around_the_match(hit, size))
    if not isinstance(given, WholeDocument):
        return given
    (node,) = build_nodes_from_splits([around_the_match(hit, size)], given)
    node.id_, node.metadata = given.id_, given.metadata
    node.metadata_separator = given.metadata_separator
    node.relationships |= given.relationships
    return node


def _checked(node: BaseNode) -> BaseNode:
    if not isinstance(node, BaseNode):
        raise InvalidInputError(f"Pass a list of nodes or Documents, not {type(node).__name__}.")
    return node


def as_draft(node: BaseNode) -> Document:
    # What is left is its type, its relationships, and how its metadata is shown.
    frame = _checked(node).model_copy(update={"metadata": {}, "embedding": None})
    frame.set_content("")
    return Document(
        key=node.node_id,
        content=node.get_content(),
        metadata=node.metadata,
        attachment={
            "source": node.source_node.node_id if node.source_node else None,
            "llama_index": to_jsonable_python(doc_to_json(frame), fallback=str),
        },
    )
