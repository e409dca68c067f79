"""What frameworks and coding agents save of a conversation."""

import json
from datetime import UTC, datetime

import pytest
from langchain_core.load import dumps
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict
from llama_index.core.llms import ChatMessage

from vividmemory import InvalidInputError

ASKED, ANSWERED = "我在布拉加养蜜蜂", "How many hives?"
LANGCHAIN = [HumanMessage(ASKED), ToolMessage("2", tool_call_id="c"), AIMessage(ANSWERED)]
LLAMAINDEX = [ChatMessage(ASKED), ChatMessage(ANSWERED, role="assistant")]
STORE = {"store": {"s": [one.model_dump() for one in LLAMAINDEX]}, "class_name": "SimpleChatStore"}
SHAREGPT = [("system", "Be kind"), ("human", ASKED), ("observation", "2"), ("gpt", ANSWERED)]
AT = "2026-03-19T14:30:00Z"


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def turns(memory):
    return {(turn.role, turn.content) for turn in memory.list()}


@pytest.mark.parametrize(
    ("data", "session"),
    [
        (messages_to_dict(LANGCHAIN), None),
        (dumps({"values": {"messages": LANGCHAIN}}), None),
        ({"thread_id": "s", "messages": [one.model_dump() for one in LANGCHAIN]}, "s"),
        ([{"session_id": "s", "message": one} for one in messages_to_dict(LANGCHAIN)], "s"),
        ([one.model_dump() for one in LLAMAINDEX], None),
        (json.dumps(STORE).replace('_type": "text', '_type": "Text'), "s"),
        (json.dumps(json.dumps(STORE)), "s"),
        ({"chat_store": STORE, "chat_store_key": "s", "token_limit": 9}, "s"),
        ([{"id": "s", "conversations": [{"from": a, "value": b} for a, b in SHAREGPT]}], "s"),
        ({"contents": [{"parts": [ASKED]}, {"role": "model", "parts": [ANSWERED]}]}, None),
    ],
    ids=[
        *("messages_to_dict", "LangGraph state", "model_dump", "SQL history"),
        *("ChatMessage", "chat store", "older chat store", "buffer", "ShareGPT", "Gemini"),
    ],
)
def test_a_saved_history(plain, bring, data, session):
    assert bring("history.json", data).problems == ()
    assert turns(plain) == {("user", ASKED), ("assistant", ANSWERED)}
    assert {turn.session for turn in plain.list()} == {session}
    assert bring("again.json", data).already_there == 2


def test_a_time_among_a_messages_keywords(plain, bring):
    bring("a.json", messages_to_dict([HumanMessage(ASKED, additional_kwargs={"timestamp": AT})]))
    assert plain.list().items[0].at == datetime.fromisoformat(AT)


def test_from_user_takes_one_key_of_a_chat_store(plain, bring):
    store = {"store": STORE["store"] | {"bo": [ChatMessage("I row").model_dump()]}}
    bring("store.json", store, from_user="bo")
    assert turns(plain) == {("user", "I row")}
    with pytest.raises(InvalidInputError, match="no messages under the chat store's key 'cy'"):
        bring("store.json", store, from_user="cy")


def text(words, kind="text"):
    return {"type": kind, "text": words}


def line(id, parent, role, content, **fields):
    place = {"uuid": id, "parentUuid": parent, "sessionId": "s", "timestamp": AT, "cwd": "/app"}
    return {"type": role, "message": {"role": role, "content": content}, **place, **fields}


def test_claude_code_keeps_only_what_was_typed_and_answered(plain, bring):
    queued = {"type": "queued_command", "prompt": "And run the tests", "commandMode": "prompt"}
    transcript = lines(
        {"type": "file-history-snapshot", "messageId": "1", "snapshot": {}},
        line("1", None, "user", "Caveat: a local command ran", isMeta=True),
        line(
            "2", "1", "user", "<command-name>/model</command-name>\n<command-args></command-args>"
        ),
        line(
            "3", "2", "user", [text("<ide_selection>x = 1</ide_selection>"), text("Use <b>uv</b>")]
        ),
        line("4", "3", "assistant", [{"type": "thinking", "thinking": "Hm"}, text("Switching.")]),
        line("5", "4", "user", [{"type": "tool_result", "content": "Installed"}]),
        line("6", "5", "attachment", None, attachment=queued),
        line("7", None, "user", "Search the repo", isSidechain=True),
        line("8", "6", "user", "The build ended", origin={"kind": "task-notification"}),
        line("9", "8", "user", "[Request interrupted by user]"),
        line("10", "9", "assistant", "API Error: 529", isApiErrorMessage=True),
        line("11", None, "user", "A summary of the above", isCompactSummary=True),
        line("12", "11", "user", "Now lint\n<system-reminder>Todo list</system-reminder>"),
    )
    report = bring("s.jsonl", transcript + '{"type": "assistant", "mess')
    assert turns(plain) == {
        *(("user", words) for words in ("Use <b>uv</b>", "And run the tests", "Now lint")),
        ("assistant", "Switching."),
    }
    assert (report.format, report.problems[0].name) == ("claude_code", "s.jsonl, line 14")
    turn = plain.list().items[0]
    assert (turn.session, turn.at, turn.metadata) == (
        "s",
        datetime.fromisoformat(AT),
        {"cwd": "/app"},
    )


def test_claude_code_leaves_out_what_was_rewound(plain, bring):
    transcript = lines(
        line("1", None, "user", "Plan it"),
        line("2", "1", "assistant", [{"type": "tool_use", "name": "Read"}]),
        line("3", "2", "assistant", "Planned."),
        line("4", "2", "user", [{"type": "tool_result", "content": "In parallel"}]),
        line("5", "4", "user", "Use npm"),
        line("6", "5", "assistant", "Using npm."),
        line("7", "6", "user", "Go on"),
        line("8", "4", "user", "Use pnpm"),
    )
    assert bring("s.jsonl", transcript).unplaced["message on another branch"] == 3
    assert {words for _, words in turns(plain)} == {"Plan it", "Planned.", "Use pnpm"}


def test_a_folder_of_claude_code_sessions(plain, folder):
    first = line("1", None, "user", "Plan it")
    fork = [first | {"sessionId": "t"}, line("2", "1", "user", "Do it", sessionId="t")]
    files = {"app/s.jsonl": lines(first), "app/t.jsonl": lines(*fork), "app/memory/a.md": "Note"}
    report = plain.admin.import_file(folder(files))
    assert (report.memories, report.unplaced["file *.md"]) == (2, 1)


def said(role, *texts):
    kind = "output_text" if role == "assistant" else "input_text"
    return {"type": "message", "role": role, "content": [text(words, kind) for words in texts]}


def rollout(*payloads, source="cli", **fields):
    header = {"type": "session_meta", "payload": {"id": "s", "source": source, **fields}}
    kinds = {"user_message": "event_msg", "thread_rolled_back": "event_msg"}
    items = ({"type": kinds.get(one["type"], "response_item"), "payload": one} for one in payloads)
    return lines(*({"timestamp": AT, **one} for one in (header, *items)))


def test_codex_keeps_only_what_was_typed_and_answered(plain, bring):
    session = rollout(
        said("developer", "Sandbox rules"),
        said("user", "# AGENTS.md instructions for /app\nBe brief", "<user_shell>ls</user_shell>"),
        said("user", "# Context from my IDE setup:\na.py\n## My request for Codex:\nUse uv"),
        {"type": "user_message", "message": "Use uv"},
        {"type": "function_call", "name": "shell", "arguments": "{}"},
        said("assistant", "Switching."),
        said("user", "Delete it all"),
        said("assistant", "Deleting."),
        {"type": "thread_rolled_back", "num_turns": 1},
    )
    report = bring("rollout.jsonl", session)
    assert (report.format, report.problems) == ("codex", ())
    assert turns(plain) == {("user", "Use uv"), ("assistant", "Switching.")}
    assert {(t.session, t.at) for t in plain.list()} == {("s", datetime.fromisoformat(AT))}
    assert bring("rollout.jsonl", session).already_there == 2


def test_a_codex_fork_adds_only_its_own_turns(plain, folder):
    start, more = [said("user", "Use uv"), said("assistant", "Done.")], said("user", "Add tests")
    files = {
        "1.jsonl": rollout(*start, said("user", "Ship it")),
        "2.jsonl": rollout(*start, more, start[1], id="t", forked_from_id="s"),
        "3.jsonl": rollout(*start, more, said("user", "Lint"), id="u", forked_from_id="t"),
        "4.jsonl": rollout(said("user", "Use pip"), id="v", forked_from_id="deleted"),
    }
    report = plain.admin.import_file(folder(files))
    assert report.unplaced == {"message copied into a fork": 5}
    assert sorted((turn.session, turn.content) for turn in plain.list() if turn.session != "s") == [
        ("t", "Add tests"),
        ("t", "Done."),
        ("u", "Lint"),
        ("v", "Use pip"),
    ]


def test_a_codex_sub_agents_prompt_is_not_the_users(bring):
    report = bring("a.jsonl", rollout(said("user", "Review it"), source={"subagent": "review"}))
    assert (report.memories, report.unplaced) == (0, {"sub-agent's message": 1})


def test_codexs_early_layout(plain, bring):
    bring(
        "a.jsonl", lines({"id": "s", "timestamp": AT}, {"record_type": "state"}, said("user", "Go"))
    )
    (turn,) = plain.list()
    assert (turn.session, turn.at) == ("s", datetime(2026, 3, 19, 14, 30, tzinfo=UTC))


def test_a_prompt_that_may_be_a_tools_content_is_counted(bring):
    result = {"part_kind": "tool-return", "tool_name": "map", "tool_call_id": "1", "content": "OK"}
    prompt = {"part_kind": "user-prompt", "content": "I live in Porto"}
    report = bring("history.json", [{"kind": "request", "parts": [result, prompt]}])
    assert (report.memories, report.unplaced["prompt-beside-a-tool-result block"]) == (0, 1)
