"""Which part of a reply is the answer, and how much a prompt may hold."""

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from tests.llm.support import Model, distilled, shown
from tests.support import user
from vividmemory import LlmError
from vividmemory.text.token_count import estimate_tokens

DRAFT, ANSWER = '{"action": "forget"}', '{"action": "promote"}'
TAGS = [
    ("<think>", "</think>"),
    ("<thought>", "</thought>"),
    ("Let me see.\n<Thinking>", "</Thinking>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis<|message|>", "<|end|><|channel|>final<|message|>"),
]


def actions(opened, model):
    memory = opened(model)
    memory.remember("I keep bees")
    return [edit.action for edit in memory.curate.plan("The bees matter")]


@pytest.mark.parametrize(("opening", "closing"), [*TAGS, ("", "</think>")])
def test_a_draft_in_the_reasoning_is_passed_over(opened, opening, closing):
    assert actions(opened, Model(f"{opening}Perhaps {DRAFT}? No.{closing}{ANSWER}")) == ["promote"]


@pytest.mark.parametrize(
    "reply",
    [
        *(f"{opening}Perhaps {DRAFT}" for opening, _ in TAGS),
        f"<think>Hm.</think><think>Perhaps {DRAFT}",
        f"Perhaps {DRAFT}. But the owner wants to",
        '{"action": "update", "text": "I ke',
    ],
)
def test_a_reply_that_was_cut_off_is_refused(opened, reply):
    with pytest.raises(LlmError, match="cut off"):
        actions(opened, Model(reply))


def test_the_first_of_two_answers_is_not_taken(opened):
    with pytest.raises(LlmError, match="several answers"):
        actions(opened, Model(f"Perhaps {DRAFT}. No: {ANSWER}"))


@pytest.mark.parametrize(
    "details",
    [
        {"stop_reason": "max_tokens"},
        {"finish_reason": "MAX_TOKENS"},
        {"done_reason": "length"},
        {"status": "incomplete"},
    ],
)
def test_each_providers_word_for_running_out(opened, details):
    model = GenericFakeChatModel(messages=iter([AIMessage(DRAFT, response_metadata=details)]))
    with pytest.raises(LlmError, match="cut off"):
        actions(opened, model)


@pytest.mark.parametrize(
    "words",
    ["I row on the lake. ", "I row on the lake. " * 99, "我在湖上划船。" * 280],
    ids=["short", "long", "Chinese"],
)
def test_every_turn_is_read_in_prompts_that_fit(opened, words):
    model = Model(distilled())
    memory = opened(model)
    turns = memory.observe([user(f"{n}: {words}") for n in range(120 if len(words) < 99 else 12)])
    while memory.facts.consolidate().turns:
        pass
    read = [text.split(":")[0] for prompt in model.prompts for text in shown(prompt)]
    assert read == [str(n) for n in range(len(turns))]
    assert 2_000 < max(map(estimate_tokens, model.prompts)) <= 2_560


def test_a_larger_context_takes_more_turns(open_memory):
    config = {"llm": {"context_tokens": 32_000}}
    memory = open_memory(embedder=False, llm=Model(distilled()), config=config)
    memory.observe([user(f"{n}: I row on the lake.") for n in range(120)])
    assert memory.facts.consolidate().turns == 120


def test_a_reflection_shortens_its_texts_to_fit(opened):
    model = Model({"reflection": "Rowing matters.", "memories": [1]})
    memory = opened(model)
    memory.observe([user(f"{n}: " + "I row on the lake. " * 99) for n in range(12)])
    memory.insights.reflect()
    assert len(shown(model.prompts[0])) == 12 and estimate_tokens(model.prompts[0]) <= 2_560


def test_consolidation_halves_a_batch_whose_reply_is_cut_off(opened):
    model = Model(lambda prompt: '{"memories": [{"te' if len(shown(prompt)) > 2 else distilled())
    memory = opened(model)
    memory.observe([user(f"I rowed {n} miles") for n in range(4)])
    assert [memory.facts.consolidate().turns for _ in range(3)] == [2, 2, 0]
