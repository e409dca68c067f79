"""The vector store under an index, a pipeline and a query engine, and long documents."""

import pytest
from llama_index.core import Document, MockEmbedding, StorageContext, VectorStoreIndex
from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
from llama_index.core.llms import MockLLM
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import TextNode
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.vector_stores import (
    MetadataFilter,
    MetadataFilters,
    SimpleVectorStore,
    VectorStoreQuery,
)

from vividmemory import InvalidInputError
from vividmemory_llamaindex import VividRetriever, VividVectorStore

PAGES = [
    Document(text="Refunds take 14 days.", id_="refunds", metadata={"year": 2026}),
    Document(text="Refunds take 30 days.", id_="old", metadata={"year": 2023}),
    Document(text="A refund goes to your card.", id_="card", metadata={"year": 2026}),
    Document(text="The shop is closed on Mondays.", id_="hours", metadata={"year": 2026}),
]
OLD = MetadataFilters(filters=[MetadataFilter(key="year", operator="<", value=2025)])
REFUNDS, OFF_TOPIC = "How long do refunds take?", "best pizza in naples"
FILLER = "The committee met again and went through the usual business. " * 400
SECRET = "The spare key hangs behind the boiler."
LONG = Document(text=f"{FILLER}{SECRET} {FILLER}", id_="minutes", metadata={"note": "word " * 600})


@pytest.fixture
def index(ana):
    store = VividVectorStore(ana)
    context = StorageContext.from_defaults(vector_store=store)
    return VectorStoreIndex.from_documents(PAGES, context, embed_model=store.embed_model)


def sources(nodes):
    return [getattr(node, "node", node).ref_doc_id for node in nodes]


def stored(memory):
    return sorted(one.content for one in memory.documents.list())


async def test_a_query_engine_runs_on_it_and_on_a_later_index(index, ana):
    ana.remember("My money is in the bank")
    for own in (index, VividVectorStore(ana).as_index()):
        engine = own.as_query_engine(MockLLM(), similarity_top_k=1)
        for echo in (engine.query("Which day are you shut?"), await engine.aquery("shut day")):
            assert "year: 2026\n\nThe shop is closed on Mondays." in echo.response
    assert sorted(sources(index.as_retriever(similarity_top_k=9).retrieve("money"))) == sorted(
        page.id_ for page in PAGES
    )


def test_a_cutoff_leaves_an_off_topic_query_nothing(index, ana):
    for retriever in (
        index.as_retriever(vector_store_kwargs={"similarity_cutoff": 0.5}),
        VividRetriever(ana, similarity_cutoff=0.5),
    ):
        assert retriever.retrieve(OFF_TOPIC) == []
        assert retriever.retrieve(REFUNDS)
    cut = SimilarityPostprocessor(similarity_cutoff=0.5).postprocess_nodes
    for retriever in (index.as_retriever(), VividRetriever(ana)):
        assert retriever.retrieve(OFF_TOPIC) != cut(retriever.retrieve(OFF_TOPIC)) == []
        assert cut(retriever.retrieve(REFUNDS))


def test_mmr_passes_over_a_near_copy(index):
    def mmr(**options):
        retriever = index.as_retriever(vector_store_query_mode="mmr", vector_store_kwargs=options)
        return sources(retriever.retrieve(REFUNDS))

    alike = sources(index.as_retriever().retrieve(REFUNDS))
    assert mmr() == [alike[0], "card"]
    assert mmr(mmr_threshold=1) == mmr(mmr_prefetch_k=2) == alike != mmr()


@pytest.mark.no_encoder
def test_filters_and_ids_apply_before_the_limit(index):
    (old,) = index.vector_store.get_nodes(filters=OLD)
    for options in ({"filters": OLD}, {"doc_ids": ["old"]}, {"node_ids": [old.node_id]}):
        query = VectorStoreQuery(query_str="refund to my card", **options)
        assert index.vector_store.query(query).nodes == [old]


@pytest.mark.no_encoder
async def test_an_index_updates_and_deletes(index, ana):
    ana.remember("I keep bees")
    index.update_ref_doc(Document(text="Refunds take a week.", id_="refunds"))
    await index.adelete_ref_doc("card")
    await index.vector_store.adelete_nodes(filters=OLD)
    assert stored(ana) == ["Refunds take a week.", "The shop is closed on Mondays."]
    await index.vector_store.aclear()
    assert [one.content for one in ana.list()] == ["I keep bees"]


@pytest.mark.no_encoder
async def test_a_pipeline_keeps_it_in_step(ana):
    store = VividVectorStore(ana)
    pipeline = IngestionPipeline(
        transformations=[TokenTextSplitter(), store.embed_model],
        vector_store=store,
        docstore=SimpleDocumentStore(),
        docstore_strategy=DocstoreStrategy.UPSERTS_AND_DELETE,
    )
    nodes = pipeline.run(documents=PAGES)
    given = [node.model_copy(update={"embedding": None}) for node in nodes]
    assert await store.aget_nodes([node.node_id for node in nodes]) == given
    await pipeline.arun(documents=[Document(text="Refunds take a week.", id_="refunds"), PAGES[3]])
    assert stored(ana) == ["Refunds take a week.", "The shop is closed on Mondays."]


@pytest.mark.no_encoder
@pytest.mark.parametrize("steps", [[], [TokenTextSplitter()]])
async def test_a_pipeline_needs_no_embedding_step(steps, ana):
    first, second = (
        IngestionPipeline(transformations=steps, vector_store=VividVectorStore(ana))
        for _ in range(2)
    )
    first.run(documents=PAGES[:1])
    first.run(documents=PAGES[1:2])
    await second.arun(documents=PAGES[2:])
    assert sorted(stored(ana)) == sorted(page.text for page in PAGES)
    assert len(first.transformations) == len(steps) + 1


@pytest.mark.no_encoder
async def test_a_pipelines_own_embeddings_and_other_pipelines_are_left_alone(ana):
    steps = [MockEmbedding(embed_dim=2), TokenTextSplitter()]
    ours = IngestionPipeline(
        transformations=steps, vector_store=VividVectorStore(ana), disable_cache=True
    )
    nodes = [
        *ours.run(documents=[Document(text="a")]),
        *await ours.arun(documents=[Document(text="b")]),
    ]
    assert [node.embedding for node in nodes] == [[0.5, 0.5]] * 2
    other = IngestionPipeline(transformations=steps[1:], vector_store=SimpleVectorStore())
    assert other.run(documents=[Document(text="c")])[0].embedding is None


@pytest.mark.no_encoder
@pytest.mark.parametrize("loader", [VividRetriever, VividVectorStore])
def test_a_long_document_is_split_and_replaces_its_earlier_form(loader, ana):
    short = Document(text=SECRET, id_="minutes")
    loader.from_documents([short], ana)
    for _ in range(2):
        loader.from_documents([LONG], ana)
        assert 15 < len(stored(ana)) < 30
        assert max(map(len, stored(ana))) < 3_500
    assert SECRET not in stored(ana)
    assert SECRET in VividRetriever(ana).retrieve("spare key")[0].text
    loader.from_documents([short], ana)
    assert stored(ana) == [SECRET]


@pytest.mark.no_encoder
def test_transformations_take_the_place_of_the_default(ana):
    splitter = TokenTextSplitter(chunk_size=5, chunk_overlap=0, tokenizer=str.split)
    VividRetriever.from_documents([Document(text=SECRET, id_="k")], ana, transformations=[splitter])
    assert len(stored(ana)) > 1
    whole = VividRetriever.from_documents([LONG], ana, transformations=[])
    assert LONG.text in [found.text for found in whole.retrieve("committee")]


@pytest.mark.no_encoder
def test_a_long_text_that_nobody_split_does_not_fill_a_prompt(ana):
    VividRetriever(ana).insert_nodes([Document(text=LONG.text)])
    ana.documents.add([{"key": "plain", "content": LONG.text}])
    ana.remember(LONG.text)
    for retriever, count in (
        (VividRetriever(ana), 3),
        (VividVectorStore(ana).as_index().as_retriever(), 2),
    ):
        found = RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).query("spare key")
        texts = [node.text for node in found.source_nodes]
        assert [(len(text), SECRET in text) for text in texts] == [(2_500, True)] * count
    uncut = VividRetriever(ana, max_characters=None).retrieve("spare key")
    assert {found.text for found in uncut} == {LONG.text}


@pytest.mark.no_encoder
def test_the_applications_own_nodes_are_never_cut_and_collections_are_apart(ana):
    store, node = VividVectorStore(ana, collection="minutes"), TextNode(text=LONG.text)
    store.add([node])
    assert [found.node for found in store.as_index().as_retriever().retrieve("key")] == [node]
    assert VividVectorStore(ana).get_nodes() == ana.recall("key") == []


@pytest.mark.no_encoder
@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda store: store.query(VectorStoreQuery(query_embedding=[1.0])), "query_str"),
        (lambda store: store.query(VectorStoreQuery(query_str="x", mode="svm")), "not offered"),
        (lambda store: store.query(VectorStoreQuery(query_str="x"), where={}), "no 'where'"),
        (lambda store: store.delete_nodes(), "clear"),
        (lambda store: store.get_nodes(filters={"year": 1}), "MetadataFilters"),
        (lambda store: store.from_documents(PAGES, store.client, transformations=3), "a list"),
        (lambda store: VividRetriever(store.client, similarity_cutoff=7), "from 0 to 1"),
        (lambda store: store.embed_model.get_query_embedding("x"), "only a VividVectorStore"),
    ],
)
def test_a_mistake_is_refused(index, mistake, advice):
    with pytest.raises(InvalidInputError, match=advice):
        mistake(index.vector_store)
    assert len(index.vector_store.get_nodes()) == 4
