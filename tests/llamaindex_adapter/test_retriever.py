import pytest
from llama_index.core.callbacks import CallbackManager, CBEventType, LlamaDebugHandler
from llama_index.core.schema import MetadataMode

from tests.llamaindex_adapter.support import ASK_CAT, CAT, WAYS, condense_question, context, recalls
from vividmemory import InvalidInputError, StoreError
from vividmemory_llamaindex import VividRetriever


async def test_nodes_are_the_engines_hits_and_retrieving_strengthens_nothing(ana, cat):
    ana.remember("My neighbour's dog is called Rex")
    expected = [(hit.memory.id, hit.memory.content, hit.relevance) for hit in ana.recall(ASK_CAT)]
    retriever = VividRetriever(ana)
    for nodes in (retriever.retrieve(ASK_CAT), await retriever.aretrieve(ASK_CAT)):
        assert [(node.node_id, node.text, node.score) for node in nodes] == expected
    assert (expected[0][1], recalls(ana, cat)) == (CAT, 0)


def test_top_k_and_filters_narrow_the_nodes(ana, cat):
    ana.observe([{"role": "assistant", "content": "A cat needs a name"}], session="t1")

    def found(**options):
        return [node.text for node in VividRetriever(ana, **options).retrieve(ASK_CAT)]

    assert len(found()) == 2
    assert found(similarity_top_k=1) == found(until=cat.at) == [CAT]
    assert found(role="assistant") == found(session="t1") == ["A cat needs a name"]


def test_a_prompt_gets_the_date_and_source_and_the_application_gets_the_rest(ana):
    ana.remember(CAT, importance=9, metadata={"ticket": "T-7"})
    (found,) = VividRetriever(ana).retrieve(ASK_CAT)
    assert found.node.get_content(MetadataMode.LLM) == f"date: 2026-06-17\nsource: note\n\n{CAT}"
    assert (found.metadata["ticket"], found.metadata["importance"]) == ("T-7", 9)


@pytest.mark.parametrize("send", WAYS)
def test_the_condensing_engine_answers_from_memory_through_it(send, model, chat, ana, cat):
    send(condense_question(model, chat, VividRetriever(ana)), ASK_CAT)
    assert CAT in model.prompt


def test_placeholders_in_a_node_are_not_expanded(model, chat, ana):
    ana.remember("My cat is called {query_str}")
    context(model, chat, VividRetriever(ana)).chat(ASK_CAT)
    assert "My cat is called {query_str}" in model.requests[0][0].content


def test_a_blank_query_and_another_users_memories_give_nothing(memory, ana, cat):
    assert VividRetriever(ana).retrieve(" ") == []
    assert VividRetriever(memory.scoped(user="bob")).retrieve(ASK_CAT) == []


def test_callbacks_see_the_retrieval(ana, cat):
    events = LlamaDebugHandler(print_trace_on_end=False)
    VividRetriever(ana, callback_manager=CallbackManager([events])).retrieve(ASK_CAT)
    assert len(events.get_event_pairs(CBEventType.RETRIEVE)) == 1


@pytest.mark.parametrize("option", [{"similarity_top_k": 0}, {"top_k": 3}])
def test_a_bad_option_is_named(option, ana):
    with pytest.raises(InvalidInputError, match=next(iter(option))):
        VividRetriever(ana, **option)


def test_a_failure_is_raised_rather_than_passed_off_as_no_results(ana):
    ana.close()
    with pytest.raises(StoreError):
        VividRetriever(ana).retrieve(ASK_CAT)
