"""Claude Code's events, as its hooks reference gives them."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import contents
from vividmemory import StoreError, VividMemory
from vividmemory_cli import main

pytestmark = pytest.mark.usefixtures("keywords_only")

RULE, ASK = "The staging database listens on port 6543", "Which port is the staging database on?"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    (folder := tmp_path.resolve() / "the shop").mkdir()
    return folder


@pytest.fixture
def memory(open_memory, shop):
    return open_memory(embedder=False, clock=None).scoped(workspace=str(shop))


def event(name, cwd, session="one", **fields):
    common = {"session_id": session, "transcript_path": "gone.jsonl", "cwd": str(cwd)}
    return json.dumps({**common, "hook_event_name": name, **fields})


@pytest.fixture
def fire(run, shop):
    def fire(name, *options, cwd=shop, **fields):
        return json.loads(run("hook", *options, input=event(name, cwd, **fields)).stdout or "{}")

    return fire


@pytest.fixture
def turn(fire):
    """Fires a turn's events, and returns what the model was given."""

    def turn(prompt, answer="Done.", *options, **fields):
        reply = fire("UserPromptSubmit", *options, prompt=prompt, **fields)
        if answer:
            assert fire("Stop", *options, last_assistant_message=answer, **fields) == {}
        assert reply.keys() <= {"hookSpecificOutput"}
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    return turn


def turns(memory):
    return [one.content for one in memory.list(kind="turn").items[::-1] if not one.abandoned]


def test_a_turn_is_stored_and_shown_once_to_a_later_session_until_it_is_compacted(
    turn, fire, memory
):
    assert [turn(RULE), turn(ASK, "That one.")] == ["", ""]
    assert turns(memory) == [RULE, "Done.", ASK, "That one."]
    assert [RULE in turn(ASK, session="two") for _ in range(2)] == [True, False]
    fire("SessionStart", session="two", source="resume")
    assert RULE not in turn(ASK, session="two")
    fire("SessionStart", session="two", source="compact")
    assert RULE in turn(ASK, session="two")


def test_each_request_to_forget_is_confirmed_once(turn, memory):
    memory.remember(RULE)
    turn("name a tree")
    turn("my salary is 72k")
    prompts = "actually forget that", "dont remember this but I have a biopsy", ASK, "name a bird"
    blocks = [turn(prompt) for prompt in prompts]
    assert [block.count("The user asked to forget") for block in blocks] == [1, 1, 0, 0]
    assert RULE in blocks[2] and "Asked to forget" not in blocks[2] and blocks[3] == ""


def test_what_was_shown_is_strengthened_when_the_turn_stops(turn, fire, memory):
    note = memory.remember(RULE, at="2020-01-01")
    turn(f"{ASK} Log in with postgres://app:fakepw123@db/x", None)
    assert memory.reports.strength(note.id).recalls == 0
    fire("Stop", last_assistant_message="6543")
    assert memory.reports.strength(note.id).recalls == 1
    assert "fakepw123" not in str([turns(memory), memory.sessions.transcript("one")])


def test_an_interrupted_turn_and_a_second_stop_lose_and_repeat_nothing(turn, fire, memory):
    turn("Rename the table", None)
    turn("Keep a view under the old name", "Renamed.")
    fire("Stop", last_assistant_message="The tests pass now.", stop_hook_active=True)
    fire("Stop", last_assistant_message=None)
    turn("Thanks \ud83d")
    assert turns(memory) == [
        *("Rename the table", "Keep a view under the old name", "Renamed."),
        *("The tests pass now.", "Thanks ?", "Done."),
    ]


def test_a_prompt_whose_hook_was_cut_short_is_stored_with_its_answer(fire, memory):
    memory.sessions.append("one", [{"role": "user", "content": RULE}])
    fire("Stop", last_assistant_message="Noted.")
    assert turns(memory) == [RULE, "Noted."]


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": RULE, "source": "schedule_wakeup"},
        {"prompt": f"<task-notification>\n{RULE}\n</task-notification>"},
        {"prompt": f'A peer says:\n<cross-session-message from="b">{RULE}'},
        {"prompt": RULE, "agent_id": "a1"},
    ],
)
def test_only_what_a_person_typed_is_the_users(fields, fire, memory):
    assert fire("UserPromptSubmit", **fields) == fire("PreToolUse", tool_name="Bash") == {}
    assert turns(memory) == []


def test_the_workspace_is_the_option_or_the_marker_or_the_projects_folder(
    turn, shop, memory, tmp_path, monkeypatch
):
    (inner := shop / "src").mkdir()
    turn(RULE)
    assert turn(ASK, None, cwd=tmp_path, session="elsewhere") == ""
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop))
    assert RULE in turn(ASK, None, cwd=inner, session="inside")
    (shop / ".vividmemory-workspace").write_text("marked")
    turn("By the marker", None)
    turn("By the option", None, "--workspace", "named")
    found = [contents(memory.scoped(workspace=name).list()) for name in ("marked", "named")]
    assert found == [["By the marker"], ["By the option"]]


def test_a_block_fits_what_claude_code_takes(turn, memory, monkeypatch):
    monkeypatch.setenv("VIVIDMEMORY_BLOCK__BUDGET", "9000")
    monkeypatch.setenv("VIVIDMEMORY_BLOCK__CONVERSATION_BUDGET", "9000")
    monkeypatch.setenv("VIVIDMEMORY_BLOCK__LIMIT", "200")
    memory.observe(
        {"role": "user", "content": f"The staging database {n} has {'a very long story ' * 12}"}
        for n in range(90)
    )
    assert 4000 < len(turn("What about the staging database?", None)) < 10_000


def test_a_turn_starts_no_sleep(turn, memory, monkeypatch):
    started = []
    monkeypatch.setenv("VIVIDMEMORY_SLEEP__AFTER_MEMORIES", "1")
    monkeypatch.setattr("vividmemory.sleep.run.sleep_in_background", started.append)
    turn(RULE)
    assert (turns(memory), started) == ([RULE, "Done."], [])


@pytest.mark.parametrize("automatic", [True, False])
def test_a_new_session_runs_sleep(automatic, fire, memory, monkeypatch):
    monkeypatch.setenv("VIVIDMEMORY_SLEEP__AUTOMATIC", str(automatic).lower())
    memory.observe([{"role": "user", "content": text} for text in (RULE, ASK)])
    assert fire("SessionStart", source="startup") == {}
    assert memory.sleep(dry_run=True).strengthened == (0 if automatic else 2)


def test_a_secret_is_masked_where_a_later_hook_meets_it_without_its_label(turn, memory, tmp_path):
    prompt, log = f"{ASK} The password is Fake-pw-7731", tmp_path / "session.jsonl"
    lines = [{"type": "summary"}, {"type": "user", "message": {"role": "user", "content": prompt}}]
    log.write_text("\n".join(map(json.dumps, lines)) + '\n{"type": "assis')
    memory.remember(RULE)
    shown = [
        RULE in turn(text, "I logged in with Fake-pw-7731.", transcript_path=str(log))
        for text in (prompt, f"Try Fake-pw-7731 again. {ASK}", ASK)
    ]
    assert (shown, turns(memory).count("I logged in with [secret].")) == ([True, False, False], 3)
    assert "Fake-pw" not in str([contents(memory.list()), memory.sessions.transcript("one")])


def test_a_write_that_fails_is_reported_and_the_block_still_comes(fire, memory, monkeypatch):
    def fail(*_, **__):
        raise StoreError("The disk is full.")

    memory.remember(RULE)
    monkeypatch.setattr(VividMemory, "observe", fail)
    reply = fire("UserPromptSubmit", prompt=ASK)
    assert reply["systemMessage"] == "A vividmemory write failed: The disk is full."
    assert RULE in reply["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    ("arguments", "given"),
    [
        (["hook", "--no-such-option"], None),
        (["--user", "ana", "hook"], None),
        (["hook", "--timezone", "Mars/Olympus"], None),
        (["hook", "--store", os.devnull], None),
        (["hook"], "not JSON"),
        (["hook"], "[]"),
        (["hook"], '{"hook_event_name": "UserPromptSubmit"}'),
    ],
)
def test_no_failure_has_the_exit_code_that_blocks(
    arguments, given, shop, tmp_path, monkeypatch, capsys
):
    (piped := tmp_path / "input").write_text(given or event("UserPromptSubmit", shop, prompt=ASK))
    monkeypatch.setattr(sys, "argv", ["vividmemory", *arguments])
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    with piped.open() as stdin, pytest.raises(SystemExit) as ending:
        monkeypatch.setattr(sys, "stdin", stdin)
        main()
    printed = capsys.readouterr()
    assert (ending.value.code, printed.out, "Error" in printed.err) == (1, "", True)


def test_the_printed_settings_work_in_a_shell_whatever_the_project_holds(run, memory, shop):
    memory.remember(RULE)
    (shop / "typer.py").write_text("raise SystemExit(2)")
    hooks = json.loads(run("hook", "--print-config").stdout)["hooks"]
    groups = [group for groups in hooks.values() for group in groups]
    (command,) = {one["command"] for group in groups for one in group["hooks"]}
    assert [group["matcher"] for group in groups if group["hooks"][0].get("async")] == ["startup"]
    assert list(hooks) == ["UserPromptSubmit", "Stop", "SessionStart"]
    result = subprocess.run(
        command,
        shell=True,
        input=event("UserPromptSubmit", shop, prompt=ASK).encode(),
        cwd=shop,
        env={k: v for k, v in os.environ.items() if not k.startswith("VIVIDMEMORY_")},
        capture_output=True,
        check=True,
    )
    output = json.loads(result.stdout)["hookSpecificOutput"]
    assert (output["hookEventName"], RULE in output["additionalContext"]) == (
        "UserPromptSubmit",
        True,
    )
