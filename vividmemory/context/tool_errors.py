"""What has gone wrong in the turn that is under way, going by its tools' results."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile
from typing import Any

from vividmemory.records import Message
from vividmemory.text.messages import is_answer, message_text, role_of
from vividmemory.text.statements import compiled

_MOST = 3
_MOST_LINES = 3
_LONGEST_LINE = 300
_RESULTS_READ = 10
_READ = 4_000  # characters at each end of a result
_FAILS = (
    r'(?i)(?<!\b0 )(?<!\bno )(?<!")(?:error|exception|fail(?:ed|ure)|fatal|panic|denied|refused'
    r"|timed out|not found|no such|cannot|could not|unable to)\b"
    r'(?!"?: ?(?:null|none|false|0)\b)|"error": ?["{]'
    r"|错误|失败|异常|报错|超时|拒绝|找不到|无法"
)


def tool_errors(messages: Sequence[Message]) -> list[str]:
    """The latest errors since the assistant last answered, newest first."""
    turn = takewhile(lambda message: not is_answer(message), reversed(messages))
    results = islice(chain.from_iterable(map(_results, turn)), _RESULTS_READ)
    return list(dict.fromkeys(filter(None, map(_error_in, results))))[:_MOST]


def _blocks(message: Message, kind: str) -> list[Mapping[str, Any]]:
    content = message.get("content")
    blocks = content if isinstance(content, list | tuple) else ()
    return [block for block in blocks if isinstance(block, Mapping) and block.get("type") == kind]


def _results(message: Message) -> Iterator[Mapping[str, Any]]:
    if role_of(message) == "tool":
        yield message
    yield from reversed(_blocks(message, "tool_result"))


def _error_in(result: Mapping[str, Any]) -> str:
    """Only the lines that tell of it, since the rest of a log would drown them."""
    content = result.get("content")
    text = message_text(content) if isinstance(content, str | list | tuple) else ""
    if len(text) > 2 * _READ:
        text = f"{text[:_READ]}\n{text[-_READ:]}"
    lines = [line for line in text.splitlines() if line.strip()]
    telling = [
        line[max(0, match.start() - _LONGEST_LINE // 3) :]
        for line in lines
        if (match := compiled(_FAILS).search(line))
    ]
    chosen = telling or (lines if result.get("is_error") else [])
    return "\n".join(line[:_LONGEST_LINE] for line in chosen[-_MOST_LINES:])
