"""The retriever with LangChain's own documents."""

import pytest
from langchain_core.documents import Document
from langchain_tests.integration_tests import RetrieversIntegrationTests

from vividmemory import InvalidInputError
from vividmemory_langchain import VividRetriever

PAGES = [
    Document(f"Refunds, rule {n}", id=f"p{n}", metadata={"page": n, "id": "x", "kind": ["faq"]})
    for n in range(100)
]


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


async def test_documents_come_back_as_given_until_deleted(ana):
    ana.remember("Rule 7 is my favourite")
    retriever = VividRetriever.from_documents(PAGES, ana, k=1)
    assert retriever.invoke("rule 7") == await retriever.aget_by_ids(["p7"]) == [PAGES[7]]
    await retriever.aadd_documents([Document("Shipping is free")], ids=["p7"])
    assert retriever.invoke("shipping") == [Document("Shipping is free", id="p7")]
    await retriever.adelete(["p7", "unknown"])
    assert retriever.invoke("shipping") == retriever.invoke("favourite") == []


def test_loading_the_same_pages_twice_adds_nothing(ana):
    pages = [Document(text, metadata={"page": n}) for n, text in enumerate(["退款", "退款", ""])]
    assert VividRetriever(ana).add_documents(pages) == VividRetriever(ana).add_documents(pages)
    assert len(ana.documents.list()) == 3


@pytest.mark.parametrize(
    "filter",
    [
        {"page": 3},
        {"page": {"$gt": 2, "$lt": 4}},
        {"$and": [{"page": {"$in": [3, 4]}}, {"page": {"$nin": [4]}}]},
        {"$or": [{"page": 3}, {"kind": "blog"}]},
        lambda document: document.id == "p3",
    ],
)
async def test_a_filter_applies_before_the_limit(filter, ana):
    ana.remember("Refunds, rule 7, were unfair")
    VividRetriever(ana).add_documents(PAGES)
    assert VividRetriever(ana, k=1, filter=filter).invoke("refunds rule 7") == [PAGES[3]]
    assert await VividRetriever(ana).ainvoke("refunds rule 7", filter=filter) == [PAGES[3]]


@pytest.mark.parametrize(("documents", "ids"), [(["text"], None), (PAGES, ["one"])])
def test_a_mistake_is_refused(documents, ids, ana):
    with pytest.raises(InvalidInputError):
        VividRetriever(ana).add_documents(documents, ids=ids)


class TestStandardSuite(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _fill(self, ana):
        self.memory = VividRetriever.from_documents(PAGES[:5], ana).memory

    @property
    def retriever_constructor(self):
        return VividRetriever

    @property
    def retriever_constructor_params(self):
        return {"memory": self.memory}

    @property
    def retriever_query_example(self):
        return "refunds"
