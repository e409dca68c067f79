"""Recall as a retriever."""

import asyncio
from datetime import UTC, datetime

import pytest
from langchain_core.runnables import ConfigurableField
from langchain_tests.integration_tests import RetrieversIntegrationTests

from tests.langchain_adapter.support import ASK_CAT, CAT
from vividmemory import InvalidInputError
from vividmemory_langchain import VividRetriever

OLD = "My cat came from a shelter"
ADVICE = "Your cat should see the vet"
TAGGED = "My cat eats salmon"


@pytest.fixture
def notes(ana, cat):
    ana.remember(OLD, at="2020-05-01T10:00:00Z")
    ana.remember(TAGGED, metadata={"topic": "food"})
    ana.observe([{"role": "assistant", "content": ADVICE}], session="vet")


@pytest.fixture(params=["invoke", "ainvoke"])
def retrieve(request):
    def texts(retriever, query, **options):
        found = getattr(retriever, request.param)(query, **options)
        documents = asyncio.run(found) if request.param == "ainvoke" else found
        return [document.page_content for document in documents]

    return texts


def test_k_is_set_once_and_overridden_per_call(retrieve, ana, notes):
    retriever = VividRetriever(ana, k=2)
    assert retrieve(retriever, ASK_CAT, k=1) == [CAT]
    assert len(retrieve(retriever, ASK_CAT)) == 2


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"role": "assistant"}, ADVICE),
        ({"session": "vet"}, ADVICE),
        ({"filter": {"topic": "food"}}, TAGGED),
        ({"filter": {"kind": "note"}, "where": lambda m: "shelter" in m.content}, OLD),
        ({"until": datetime(2021, 1, 1, tzinfo=UTC)}, OLD),
        ({"since": "2020-01-01", "until": "2020-12-31"}, OLD),
    ],
)
def test_filters_are_set_once_or_per_call(retrieve, filters, expected, ana, notes):
    assert retrieve(VividRetriever(ana, **filters), "cat") == [expected]
    assert retrieve(VividRetriever(ana), "cat", **filters) == [expected]


def test_a_calls_filters_are_laid_over_the_retrievers(ana, notes):
    retriever = VividRetriever(ana, role="user", session="vet")
    assert retriever.invoke("cat") == []
    (found,) = retriever.invoke("cat", role="assistant")
    assert found.page_content == ADVICE


def test_a_configurable_retriever_keeps_its_filters(ana, notes):
    retriever = VividRetriever(ana, role="assistant").configurable_fields(k=ConfigurableField("k"))
    (found,) = retriever.invoke("cat", {"configurable": {"k": 9}})
    assert found.page_content == ADVICE


def test_a_blank_query_gives_nothing(retrieve, ana, cat):
    assert retrieve(VividRetriever(ana), " ") == []


def test_a_document_carries_the_memorys_id_and_details(ana):
    note = ana.remember(
        CAT, importance=8, at="2024-03-01T22:00:00Z", metadata={"topic": "pets", "id": "mine"}
    )
    (document,) = VividRetriever(memory=ana).invoke(ASK_CAT)

    assert document.id == document.metadata["id"] == note.id
    assert datetime.fromisoformat(document.metadata["at"]) == note.at
    assert document.metadata["score"] == ana.recall(ASK_CAT)[0].score
    assert (document.metadata["topic"], document.metadata["importance"]) == ("pets", 8)


def test_retrieving_strengthens_nothing_and_reaches_no_other_user(memory, ana, cat, clock):
    clock.advance(days=1)
    before = ana.reports.strength(cat.id)
    assert [document.id for document in VividRetriever(ana).invoke(ASK_CAT)] == [cat.id]
    assert ana.reports.strength(cat.id) == before
    assert VividRetriever(memory.scoped(user="bob")).invoke(ASK_CAT) == []


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"k": "many"}, {"filters": {"role": "user"}}, {"where": "role"}], ids=str
)
def test_a_bad_option_is_refused(options, ana, cat):
    with pytest.raises(InvalidInputError):
        VividRetriever(ana, **options)
    with pytest.raises(InvalidInputError):
        VividRetriever(ana).invoke(ASK_CAT, **options)


class TestStandardSuite(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _fill(self, ana, notes):
        self.memory = ana

    @property
    def retriever_constructor(self):
        return VividRetriever

    @property
    def retriever_constructor_params(self):
        return {"memory": self.memory}

    @property
    def retriever_query_example(self):
        return ASK_CAT
