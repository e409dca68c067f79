"""Shaping a transcript for the model: what fits, and where the block goes."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from zlib import crc32

from llama_index.core.base.llms.types import ChatMessage, MessageRole, TextBlock, ThinkingBlock

from vividmemory.adapting import Request, as_data, trim_history
from vividmemory_llamaindex.lines import Line, is_question, text_of

_PLACEHOLDER = re.compile(r"\{(?:context_str|context_msg|query_str|existing_answer)\}")


def fitting(
    lines: Sequence[Line],
    pending: int | None,
    budget: int,
    count_tokens: Callable[[str], int] | None,
) -> list[Line]:
    """Return the newest lines that fit. Opening system lines and the pending question stay."""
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
        openings = [at for at in positions[kept[0] :] if is_question(lines[at])]
        opening = _steadiest(lines, openings) if openings else 0
        kept = [at for at in kept if at >= opening]
    return [lines[at] for at in sorted(kept + pinned)]


def _steadiest(lines: Sequence[Line], openings: Sequence[int]) -> int:
    """Choose an opening that later turns will choose too, in any process.

    A window that moved with every turn would cost the prompt cache and the model's thinking each
    time. The lowest checksum in the first third stays the lowest for a good many turns.
    """
    early = openings[: max(1, len(openings) // 3)]
    return min(early, key=lambda at: crc32(text_of(lines[at]).encode(errors="replace")))


def apply_request(messages: list[ChatMessage], request: Request) -> None:
    for at in request.without_thinking:
        if at < len(messages) and any(map(_is_signed, blocks := messages[at].blocks)):
            rest = [block for block in blocks if not _is_signed(block)]
            messages[at].blocks = rest or [TextBlock(text="…")]  # an empty message is refused
    for at, block in request.blocks.items():
        if at < len(messages):
            (_prefix if messages[at].role == MessageRole.USER else _append)(messages[at], block)
    for at in reversed(request.left_out):
        del messages[at]
    if request.system:
        if not messages or messages[0].role not in (MessageRole.SYSTEM, MessageRole.DEVELOPER):
            messages.insert(0, ChatMessage(role="system", content=request.system))
        else:
            _append(messages[0], request.system)


def _is_signed(block: object) -> bool:
    """OpenAI's reasoning comes as the same type of block, and must stay beside its calls."""
    return isinstance(block, ThinkingBlock) and "signature" in block.additional_information


# Setting `content` fails on a message of several blocks, so these two make none needlessly.


def _prefix(message: ChatMessage, text: str) -> None:
    if message.blocks and isinstance(first := message.blocks[0], TextBlock):
        first.text = f"{text}\n\n{first.text}"
    else:
        message.blocks.insert(0, TextBlock(text=text))


def _append(message: ChatMessage, text: str) -> None:
    if message.blocks and isinstance(last := message.blocks[-1], TextBlock):
        last.text += f"\n\n{text}"
    else:
        message.blocks.append(TextBlock(text=text))


def disarm_placeholders(messages: list[ChatMessage]) -> None:
    """The context engines use the history as a prompt template."""
    for message in messages:
        for block in message.blocks:
            if isinstance(block, TextBlock):
                block.text = _PLACEHOLDER.sub(lambda found: as_data(found[0]), block.text)
