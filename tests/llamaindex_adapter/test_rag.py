"""The retriever with LlamaIndex's own documents and nodes."""

import pytest
from llama_index.core import Document
from llama_index.core.llms import MockLLM
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import ImageDocument, IndexNode, MetadataMode, TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters

from vividmemory import InvalidInputError
from vividmemory_llamaindex import VividRetriever

MANUAL = Document(
    text="Refunds take thirty days. Shipping is always free. 退款 需要 三十 天",
    id_="manual",
    metadata={"source": "manual.pdf", "owner": "legal"},
    excluded_llm_metadata_keys=["owner"],
)


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


def page(operator, value):
    return MetadataFilter(key="page", operator=operator, value=value)


async def test_nodes_come_back_as_given_until_their_source_is_deleted(ana):
    splitter = TokenTextSplitter(chunk_size=10, chunk_overlap=0, tokenizer=str.split)
    nodes = [*splitter([MANUAL]), MANUAL, IndexNode(text="See the index", index_id="other")]
    retriever = VividRetriever(ana)
    await retriever.ainsert_nodes(nodes)
    assert len(nodes) > 3
    assert retriever.get_nodes([node.node_id for node in nodes]) == nodes
    await retriever.adelete_ref_doc("manual")
    assert [found.node for found in retriever.retrieve("refunds index")] == nodes[-1:]
    await retriever.adelete_nodes([nodes[-1].node_id])
    assert ana.documents.list() == []


def test_splitting_and_loading_a_document_again_replaces_its_nodes(ana):
    splitter = TokenTextSplitter(chunk_size=10, chunk_overlap=0, tokenizer=str.split)
    others = [*splitter([Document(text="Closed on Mondays", id_="hours")]), TextNode(text="Alone")]
    VividRetriever.from_documents([*splitter([MANUAL]), *others], ana)
    again = [*splitter([MANUAL]), TextNode(text="Also alone")]
    for _ in range(2):  # under new ids, and then under the same
        VividRetriever.from_documents(again, ana)
        stored = {memory.document.key for memory in ana.documents.list()}
        assert stored == {node.node_id for node in again + others}


def test_a_whole_document_is_retrieved_as_a_text_node_as_from_an_index(ana):
    ana.remember("Refunds were unfair")
    manual = MANUAL.model_copy(update={"metadata_separator": " | "}, deep=True)
    manual.metadata["year"] = 2026
    (found,) = VividRetriever.from_documents([manual], ana).retrieve("refunds")
    assert (found.text, found.metadata) == (manual.text, manual.metadata)
    assert found.node_id == found.node.ref_doc_id == "manual"
    assert found.node.get_content(MetadataMode.LLM) == manual.get_content(MetadataMode.LLM)


def test_an_image_document_is_retrieved_with_its_path(ana):
    receipt = ImageDocument(text="A receipt", image_resource={"path": "receipt.png"})
    (found,) = VividRetriever.from_documents([receipt], ana).retrieve("receipt")
    assert (found.text, found.node.image_path) == ("A receipt", "receipt.png")


def test_a_query_engine_shows_the_model_their_metadata_and_no_date_of_ours(ana):
    retriever = VividRetriever(ana)
    retriever.insert_nodes([MANUAL])
    echo = RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).query("refunds")
    assert "source: manual.pdf" in echo.response
    assert "legal" not in echo.response
    assert "2026" not in echo.response
    assert [found.node_id for found in echo.source_nodes] == ["manual"]


@pytest.mark.parametrize(
    ("condition", "filters"),
    [
        ("and", [page("==", 3)]),
        ("and", [page(">", 2), MetadataFilters(filters=[page(">=", 4)], condition="not")]),
        ("or", [page("in", [3]), page("<", 0)]),
    ],
)
def test_filters_apply_before_the_limit(condition, filters, ana):
    ana.remember("Refunds, rule 7, were unfair")
    retriever = VividRetriever(ana, filters=MetadataFilters(filters=filters, condition=condition))
    retriever.insert_nodes(
        TextNode(text=f"Refunds, rule {n}", id_=str(n), metadata={"page": n})
        for n in [*range(100), "iv"]
    )
    assert [found.node_id for found in retriever.retrieve("refunds rule 7")] == ["3"]


def test_a_mistake_is_refused(ana):
    with pytest.raises(InvalidInputError):
        VividRetriever(ana, filters={"page": 3})
    with pytest.raises(InvalidInputError):
        VividRetriever(ana).insert_nodes(["text"])
