"""`vividmemory hook`: memory for Claude Code, by code.claude.com/docs/en/hooks.

Each event is a new process, so what the model has in view is kept in the session's transcript.
Claude Code's own is searched only for secrets: it is not documented, and lags behind the events.
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vividmemory_cli import output
from vividmemory_cli.observing import piped_json
from vividmemory_cli.opening import as_flags, has_store, open_memory
from vividmemory_cli.settings import Settings

if TYPE_CHECKING:
    from vividmemory import ContextBlock, VividMemory
    from vividmemory.adapting import Bridge, Failure

_PROMPT, _STOP, _START = "UserPromptSubmit", "Stop", "SessionStart"
_NOTICES = "# Asked to forget"
_TIMEOUT_SECONDS = 20
_MOST_TOKENS = 2_000  # past 10,000 characters, the model gets only a preview of a block
_TOKENS_IN_VIEW = 100_000
# Reports of background tasks and messages from other agents arrive as prompts too.
_TYPED_SOURCES = (None, "user", "sdk")
_FROM_A_MACHINE = re.compile(
    r"(.*:\n)?\s*<(task-notification|(teammate|agent|cross-session)-message)\b"
)


def hook(
    settings: Settings,
    print_config: Annotated[
        bool, Option("--print-config", help="Print Claude Code's settings for these options.")
    ] = False,
) -> None:
    """Serve as Claude Code's hook: store each turn, and recall for each prompt."""
    if print_config:
        _show_config(settings)
        return
    from vividmemory import find_workspace
    from vividmemory.adapting import Bridge

    event = piped_json()[0]
    name = _text(event, "hook_event_name")
    if not _concerns_us(name, event):
        return
    if name == _START and event["source"] == "startup":
        _sleep(settings)
        return
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or _text(event, "cwd")  # cwd follows each cd
    workspace = settings.workspace or find_workspace(folder, default=os.path.realpath(folder))
    session, failures, reply = _text(event, "session_id"), list["Failure"](), dict[str, Any]()
    # The process ends too soon for a background sleep to get anywhere.
    sleep = {**settings.sections.get("sleep", {}), "automatic": False}
    settings = settings._replace(sections={**settings.sections, "sleep": sleep})
    with open_memory(settings, create=True) as opened:
        budget = min(opened.config.block.budget, _MOST_TOKENS)
        bridge = Bridge(workspace=workspace, budget=budget, on_error=failures.append)
        memory = bridge.bind(opened, session)
        with bridge.guard("write", memory):
            bridge.note_secrets(memory, _dialogue(event.get("transcript_path")))
        if name == _START:  # the model has lost its earlier turns and blocks
            memory.sessions.clear(session)
        elif name == _STOP:
            _finish(bridge, memory, session, _text(event, "last_assistant_message"))
        elif block := _recall(bridge, memory, session, _text(event, "prompt")):
            reply["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": block}
    if failures:
        first = failures[0]
        reply["systemMessage"] = f"A vividmemory {first.operation} failed: {first.error}"
    if reply:
        output.show_json(reply)


def _concerns_us(name: str, event: dict[str, Any]) -> bool:
    if event.get("agent_id"):  # a sub-agent's prompt was written by a model
        return False
    if name == _PROMPT:
        is_typed = event.get("source") in _TYPED_SOURCES
        return is_typed and not _FROM_A_MACHINE.match(_text(event, "prompt"))
    if name == _STOP:
        return bool(event.get("last_assistant_message"))
    return name == _START and event.get("source") in ("startup", "compact")


def _sleep(settings: Settings) -> None:
    if has_store(settings):
        with open_memory(settings, with_llm=True) as memory:
            if memory.config.sleep.automatic and (problems := memory.sleep().problems):
                output.show_json({"systemMessage": f"vividmemory's sleep failed: {problems[0]}"})


def _dialogue(transcript: object) -> Iterator[dict[str, Any]]:
    """Yield the messages in Claude Code's transcript, which alone still holds their secrets."""
    if not (isinstance(transcript, str) and (path := Path(transcript).expanduser()).is_file()):
        return
    with path.open("rb") as file:
        for line in file:
            if b'"tool_use_id"' in line:  # results are most of the file
                continue
            try:
                entry = json.loads(line)
            except ValueError:  # it is still being written
                continue
            match entry:
                case {"message": {"content": str() | list()} as message} if not entry.get("isMeta"):
                    yield message


def _recall(bridge: "Bridge", memory: "VividMemory", session: str, prompt: str) -> str:
    """Store a prompt, and return a block of what the model has not been shown yet."""
    history = _history(bridge, memory, session, "user", prompt)
    began = datetime.now(UTC)
    block = bridge.request(memory, history).block
    return _without_old_notices(block, session, began) if len(history) > 1 else block.text


def _without_old_notices(block: "ContextBlock", session: str, began: datetime) -> str:
    """Our transcript loses a request to forget with its block, but the model still has both."""
    rows, lines = block.text.split("\n"), iter(block.lines)
    heading = next((line for line in lines if line.text == _NOTICES), None)
    notices: list[Any] = list(takewhile(lambda line: line.sources, lines))
    old = [n for n in notices if n.sources[0].session == session and n.sources[0].at < began]
    if heading and old == notices:
        old.append(heading)
    for line in old:
        rows.remove(line.text)
    is_spent = old and not any(line.sources for line in block.lines if line not in old)
    return "" if is_spent else "\n".join(rows)


def _finish(bridge: "Bridge", memory: "VividMemory", session: str, answer: str) -> None:
    history = _history(bridge, memory, session, "assistant", answer)
    request = None
    if len(history) > 1 and history[-2]["role"] == "user":
        # This finds the prompt's request again, and stores the prompt if its hook timed out.
        request = bridge.with_options(prefetch=False).request(memory, history[:-1], repeat=True)
    bridge.finish(memory, history, request)


def _history(
    bridge: "Bridge", memory: "VividMemory", session: str, role: str, text: str
) -> list[dict[str, Any]]:
    """Add a message to the session's transcript, and return that."""
    history = memory.sessions.transcript(session, budget=_TOKENS_IN_VIEW)
    history.append({"role": role, "content": text})
    with bridge.guard("write", memory):
        memory.sessions.append(session, history[-1:])
    return history


def _text(event: object, key: str) -> str:
    from vividmemory import InvalidInputError

    if not isinstance(event, dict) or not isinstance(value := event.get(key), str):
        raise InvalidInputError(
            f'The input has no "{key}", so it is no hook event of Claude Code. '
            "To store messages, use `vividmemory observe`."
        )
    return value.encode(errors="replace").decode()  # JavaScript may have cut an emoji in half


def _show_config(settings: Settings) -> None:
    # A hook runs in the project's folder, whose modules -P keeps from being imported.
    python = [sys.executable, "-P", "-m", "vividmemory_cli"]
    command = shlex.join([*python, "hook", *as_flags(settings)])
    run = {"type": "command", "command": command}
    awaited = {"hooks": [{**run, "timeout": _TIMEOUT_SECONDS}]}
    starts = [
        {"matcher": "compact", **awaited},
        {"matcher": "startup", "hooks": [{**run, "async": True}]},
    ]
    output.show_json({"hooks": {_PROMPT: [awaited], _STOP: [awaited], _START: starts}})
