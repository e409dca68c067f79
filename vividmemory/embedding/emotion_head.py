"""An emotion from the default encoder's vector, by a network with one hidden layer.

`benchmarks/train_emotions.py` fits the weights to GoEmotions (Demszky et al. 2020, Apache-2.0).
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vividmemory.embedding.encoder import Vectors
from vividmemory.errors import EncoderError
from vividmemory.text.statements import compiled
from vividmemory.text.words import FILLER_WORDS, STOP_WORDS, word_set

WEIGHTS = Path(__file__).with_suffix(".npz")

_LEAST_CHANCE = 0.25  # a less likely best guess is usually wrong
_OPENING = 600  # characters
_PROSE_WORD = r"(?<![^\s(\"“*])[a-z]+(?:['-][a-z]+)*(?=[,.!?:;)\"”…*]*(?:\s|$))"
_CODE = r"```|[{}]|==|=>|\w\(\)|\w = |</\w|\w\(\w*\):|(?:^|\s)--[a-z]|select \S+ from "
# Common English words, less those that are as common in its neighbours.
_ENGLISH = (STOP_WORDS | FILLER_WORDS | word_set("love hate like feel")) - word_set(
    "a am an as do he in me no on so was"
)


def can_judge(text: str) -> bool:
    """Whether a text is English prose, the only kind that the head has learnt from."""
    opening = text[:_OPENING].lower().replace("’", "'")
    words = compiled(_PROSE_WORD).findall(opening)
    if sum(map(len, words)) <= 0.6 * len("".join(opening.split())):
        return False
    is_english = not _ENGLISH.isdisjoint(word.partition("'")[0] for word in words)
    return is_english and not compiled(_CODE).search(opening)


def emotion_of(vector: Vectors) -> str:
    """One of GoEmotions' 28 labels for a unit vector of MiniLM's; "neutral" when unsure."""
    head = _head()
    if vector.shape != head["hidden"].shape[:1]:
        raise EncoderError(
            f"The emotion head takes one vector of the default encoder, not shape {vector.shape}. "
            "With another encoder, supply a tagger."
        )
    hidden = np.maximum(vector @ head["hidden"] + head["hidden_bias"], 0)
    scores = hidden @ head["output"] + head["output_bias"]
    best = scores.argmax()
    chance = 1 / np.exp(scores - scores[best]).sum()
    return str(head["labels"][best]) if chance >= _LEAST_CHANCE else "neutral"


@cache
def _head() -> dict[str, NDArray[Any]]:
    with np.load(WEIGHTS) as file:
        return {
            name: array if name == "labels" else array.astype(np.float32)
            for name, array in file.items()
        }
