"""Stores of any size, and the bare encoder that speed is measured against."""

import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
from corpus import Conversation, progress

from vividmemory import VividMemory
from vividmemory.embedding import minilm

NOW = datetime(2026, 1, 1, tzinfo=UTC)
_TURNS_A_SESSION = 25
_SPAN = timedelta(days=730)


def bare_embedding(texts: list[str]) -> Any:
    """Tokenise, run the int8 model on one thread, pool and normalise: nothing of ours."""
    tokenizer, session = minilm._load("")
    encoded = [tokenizer.encode(text).ids for text in texts]
    ids = np.zeros((len(texts), max(map(len, encoded))), np.int64)
    for row, tokens in zip(ids, encoded, strict=True):
        row[: len(tokens)] = tokens
    mask = (ids > 0).astype(np.int64)
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    sums = (session.run(None, inputs)[0] * mask[..., None].astype(np.float32)).sum(axis=1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def messages(conversations: list[Conversation], seed: int) -> Iterator[dict[str, Any]]:
    """Without end, and nearly all different: each is two real sentences, drawn at random."""
    texts = (turn["text"] for conversation in conversations for turn in conversation.turns)
    sentences = [sentence for text in texts for sentence in re.split(r"(?<=[.!?])\s+", text)]
    rng = random.Random(seed)
    for number in count():
        role = ("user", "assistant")[number % 2]
        yield {"role": role, "content": " ".join(rng.choices(sentences, k=2))}


def open_store(folder: Path, **options: Any) -> VividMemory:
    return VividMemory(folder, clock=lambda: NOW, **options)


def fill(folder: Path, conversations: list[Conversation], size: int) -> Path:
    """One user's `size` turns over two years, unless an earlier run left them there."""
    with open_store(folder, chroma=False) as memory:
        turns = [
            {
                **message,
                "session": f"s{number // _TURNS_A_SESSION}",
                "at": NOW
                - _SPAN * (1 - number // _TURNS_A_SESSION * _TURNS_A_SESSION / size)
                + timedelta(seconds=20 * (number % _TURNS_A_SESSION)),
            }
            for number, message in enumerate(islice(messages(conversations, size), size))
        ]
        for start in progress(range(memory.stats().memories, size, 1000), f"Writing {size:,}"):
            memory.observe(turns[start : start + 1000])
    return folder
