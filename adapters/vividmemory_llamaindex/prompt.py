"""Shaping a transcript for the model: what fits, and where the block goes."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Literal, TypeAlias

from llama_index.core.base.llms.types import ChatMessage, MessageRole, TextBlock

from vividmemory.adapting import as_data, trim_history
from vividmemory_llamaindex.lines import Line, is_question

Placement: TypeAlias = Literal["user", "system"]

_PLACEHOLDER = re.compile(r"\{(?:context_str|context_msg|query_str|existing_answer)\}")


def fitting(
    lines: Sequence[Line],
    pending: int | None,
    budget: int,
    count_tokens: Callable[[str], int] | None,
) -> list[Line]:
    """The newest lines that fit. Opening system lines and the pending question always stay."""
    positions = range(len(lines))
    pinned = list(takewhile(lambda at: lines[at]["role"] == "system", positions))
    if pending is not None:
        pinned.append(pending)
    loose = [at for at in positions if at not in pinned]
    # Trimming works from the end, so the pinned lines are paid for first.
    fitted = trim_history([lines[at] for at in loose + pinned], budget, count_tokens)
    kept = loose[len(lines) - len(fitted) :]
    if kept and kept != loose:
        # Some providers refuse a conversation that opens in the middle of a turn.
        opening = next((at for at in positions[kept[0] :] if is_question(lines[at])), 0)
        kept = [at for at in kept if at >= opening]
    return [lines[at] for at in sorted(kept + pinned)]


def prefix_question(messages: list[ChatMessage], block: str) -> None:
    blocks = next(m for m in reversed(messages) if m.role == MessageRole.USER).blocks
    # Setting `content` fails on a message of several blocks, so don't make one needlessly.
    if blocks and isinstance(blocks[0], TextBlock):
        blocks[0].text = f"{block}\n\n{blocks[0].text}"
    else:
        blocks.insert(0, TextBlock(text=block))


def extend_system_prompt(messages: list[ChatMessage], block: str) -> None:
    if not messages or messages[0].role not in (MessageRole.SYSTEM, MessageRole.DEVELOPER):
        messages.insert(0, ChatMessage(role="system", content=block))
    elif (blocks := messages[0].blocks) and isinstance(blocks[-1], TextBlock):
        blocks[-1].text += f"\n\n{block}"
    else:
        blocks.append(TextBlock(text=block))


def disarm_placeholders(messages: list[ChatMessage]) -> None:
    """The context engines use the history as a prompt template."""
    for message in messages:
        for block in message.blocks:
            if isinstance(block, TextBlock):
                block.text = _PLACEHOLDER.sub(lambda found: as_data(found[0]), block.text)
