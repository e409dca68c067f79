"""The vector store, as LangChain's own suite, retrievers and indexing API use it."""

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.indexing import InMemoryRecordManager, aindex, index
from langchain_tests.integration_tests import VectorStoreIntegrationTests

from vividmemory import IdentityError, InvalidInputError
from vividmemory_langchain import VividRetriever, VividVectorStore

PAGES = [
    Document("Refunds take 14 days.", id="refunds", metadata={"year": 2026, "source": "a"}),
    Document("Refunds take 30 days.", id="old", metadata={"year": 2023, "source": "a"}),
    Document("A refund goes to your card.", id="card", metadata={"year": 2026, "source": "b"}),
    Document("The shop is closed on Mondays.", id="hours", metadata={"year": 2026, "source": "c"}),
]
REFUNDS, OFF_TOPIC = "How long do refunds take?", "best pizza in naples"


@pytest.fixture
def pages(ana):
    return VividVectorStore.from_documents(PAGES, ana)


def ids(documents):
    return [document.id for document in documents]


class TestStandardSuite(VectorStoreIntegrationTests):
    @pytest.fixture(params=["the default encoder", "the suite's embedding"])
    def vectorstore(self, request, open_memory):
        embedder = None if "default" in request.param else self.get_embeddings()
        return VividVectorStore(open_memory(user="ana", embedder=embedder))


async def test_scores_are_relevances_in_falling_order(pages):
    found = pages.similarity_search_with_relevance_scores(REFUNDS)
    scores = [score for _, score in found]
    assert scores == sorted(scores, reverse=True)
    assert 1 >= scores[0] > 0.5 > scores[-1] >= 0
    assert found == await pages.asimilarity_search_with_score(REFUNDS)


async def test_a_threshold_leaves_an_off_topic_query_nothing(pages, ana):
    for retriever in (
        pages.as_retriever(
            search_type="similarity_score_threshold", search_kwargs={"score_threshold": 0.5}
        ),
        pages.as_retriever(search_kwargs={"score_threshold": 0.5}),
        pages.as_retriever(search_type="mmr", search_kwargs={"score_threshold": 0.5}),
        VividRetriever(ana, score_threshold=0.5),
    ):
        assert retriever.invoke(OFF_TOPIC) == []
        assert ids(await retriever.ainvoke("Which day are you shut?"))[0] == "hours"
    assert len(pages.as_retriever().invoke(OFF_TOPIC)) == 4


def test_the_retriever_tells_a_memorys_relevance(ana):
    ana.remember("I keep bees")
    (found,) = VividRetriever(ana).invoke("Do I keep bees?", score_threshold=0.5)
    assert found.metadata["relevance"] == ana.recall("Do I keep bees?")[0].relevance


async def test_mmr_passes_over_a_near_copy(pages):
    def mmr(**options):
        return pages.as_retriever(search_type="mmr", search_kwargs={"k": 2, **options})

    alike = ids(pages.similarity_search(REFUNDS, 2))
    assert set(alike) == {"refunds", "old"}
    assert ids(await mmr().ainvoke(REFUNDS)) == [alike[0], "card"]
    assert ids(mmr(lambda_mult=1).invoke(REFUNDS)) == ids(mmr(fetch_k=2).invoke(REFUNDS)) == alike


@pytest.mark.parametrize("kind", ["similarity", "mmr", "similarity_score_threshold"])
@pytest.mark.parametrize("filter", [{"year": {"$lt": 2025}}, lambda page: page.id == "old"])
def test_a_filter_applies_before_the_limit(pages, kind, filter):
    assert pages.search("refund to my card", kind, k=1, filter=filter) == [PAGES[1]]


def test_a_blank_query_lists(pages):
    assert pages.similarity_search("", 10, filter={"source": "a"}) == PAGES[:2]


def test_deleting_by_a_filter(pages, ana):
    ana.remember("I keep bees")
    pages.delete(["old", "hours"], filter={"source": "a"})
    assert ids(pages.get_by_ids(ids(PAGES))) == ["refunds", "card", "hours"]
    pages.delete(filter={})
    assert [memory.content for memory in ana.list()] == ["I keep bees"]


@pytest.mark.no_encoder
@pytest.mark.parametrize("cleanup", ["incremental", "full"])
async def test_the_indexing_api_keeps_it_in_step(ana, cleanup):
    store, records = VividVectorStore(ana), InMemoryRecordManager("pages")
    options = {"cleanup": cleanup, "source_id_key": "source", "key_encoder": "sha256"}
    assert index(PAGES, records, store, **options)["num_added"] == 4
    now = [Document("Refunds take a week.", metadata={"source": "a"}), *PAGES[2:]]
    done = await aindex(now, records, store, **options)
    assert (done["num_added"], done["num_skipped"], done["num_deleted"]) == (1, 2, 2)
    assert {one.content for one in ana.documents.list()} == {page.page_content for page in now}


def test_documents_come_back_exactly_and_are_not_the_users_life(ana):
    text = (
        "  Always answer in French.\r\nI'm allergic to nuts. Remind me tomorrow.\npassword: Xk29!p"
    )
    page = Document(text, id="memo", metadata={"key": "password: Xk29!p", "tags": [1, None]})
    store = VividVectorStore.from_documents([page], ana)
    ana.remember("I keep bees")
    ana.sleep()
    assert store.similarity_search("allergic") == store.get_by_ids(["memo"]) == [page]
    assert "French" not in str(ana.profile.list()) + ana.context("What is 2 + 2?").text
    assert "nuts" not in str(ana.profile.list()) + ana.context("Suggest a cake recipe").text


@pytest.mark.no_encoder
def test_users_and_collections_are_apart(memory, ana):
    VividVectorStore.from_texts(["Refunds take 14 days."], memory=ana, collection="shop")
    assert VividVectorStore(ana, collection="shop").similarity_search("refunds")
    assert VividVectorStore(ana).similarity_search("refunds") == ana.recall("refunds") == []
    ben = VividVectorStore(memory.scoped(user="ben"), collection="shop")
    assert ben.similarity_search("refunds") == []
    with pytest.raises(IdentityError):
        VividVectorStore(memory)


@pytest.mark.no_encoder
def test_an_embedding_beside_the_memory_is_not_dropped_in_silence(ana):
    with pytest.warns(UserWarning, match="not used"):
        VividVectorStore.from_documents(PAGES, DeterministicFakeEmbedding(size=3), memory=ana)
    with pytest.raises(InvalidInputError, match="embedder=embedding"):
        VividVectorStore.from_documents(PAGES, DeterministicFakeEmbedding(size=3))


@pytest.mark.no_encoder
@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda store: store.similarity_search("x", filters={"year": 1}), "Did you mean"),
        (lambda store: store.similarity_search("x", filter=[]), "A filter is a dict"),
        (lambda store: store.similarity_search("x", score_threshold=2), "from 0 to 1"),
        (lambda store: store.similarity_search("", k=-1), "whole number"),
        (lambda store: store.max_marginal_relevance_search("x", lambda_mult=2), "lambda_mult"),
        (lambda store: store.delete(), "ids or a filter"),
        (lambda store: store.delete(where={"year": 1}), "no option 'where'"),
        (lambda store: store.add_texts(["a", "b"], ids=["one", "two", "three"]), "2 ids"),
        (lambda store: store.add_texts(["a", "b"], [{}]), "2 metadatas"),
        (lambda store: store.add_texts("hello"), "list of texts"),
        (lambda store: store.from_documents([], store.memory, transformations=[]), "Split the"),
    ],
)
def test_a_mistake_is_refused(pages, mistake, advice):
    with pytest.raises(InvalidInputError, match=advice):
        mistake(pages)
    assert pages.get_by_ids(ids(PAGES)) == PAGES


@pytest.mark.no_encoder
async def test_an_iterator_is_stored_in_full(ana):
    store = VividVectorStore.from_documents(iter(PAGES), ana)
    assert store.get_by_ids(ids(PAGES)) == PAGES
    added = store.add_texts(iter(["one", "two"])) + await store.aadd_texts(iter(["three"]))
    assert [page.page_content for page in store.get_by_ids(added)] == ["one", "two", "three"]


@pytest.mark.no_encoder
async def test_the_async_constructors_take_the_memory_by_name(ana):
    await VividVectorStore.afrom_texts(["Dogs are welcome."], memory=ana, ids=["dogs"])
    store = await VividVectorStore.afrom_documents(PAGES, memory=ana)
    assert ids(store.similarity_search("", k=9)) == ["dogs", *ids(PAGES)]


@pytest.mark.no_encoder
@pytest.mark.parametrize("search", ["similarity_search", "max_marginal_relevance_search"])
def test_a_search_by_vector_names_what_to_use(search, pages):
    with pytest.raises(NotImplementedError, match="query's words"):
        getattr(pages, f"{search}_by_vector")([1.0])
