"""Other shapes that a user's store takes, made from the everyday conversations."""

import random
from dataclasses import replace
from datetime import timedelta
from typing import Any

from corpus import Conversation

_SELF_CONTAINED = ("paraphrase", "note", "changed", "date", "long")


def variations(source: Conversation) -> list[Conversation]:
    return [_notes(source), _told_at_once(source), _asked_before(source), *_new_users(source)]


def _notes(source: Conversation) -> Conversation:
    """Only notes, with no talk around them."""
    questions = [q for q in source.questions if q.kind in _SELF_CONTAINED]
    turns = [{**turn, "role": "note"} for turn in _facts(source)]
    return replace(source, id=f"notes-{source.id}", turns=turns, questions=questions)


def _told_at_once(source: Conversation) -> Conversation:
    """Unrelated facts in one sitting, where a turn's neighbours say nothing about it."""
    facts = _facts(source)
    random.Random(0).shuffle(facts)
    turns = [
        {**turn, "role": "user", "session": "s", "at": source.now - timedelta(minutes=200 - i)}
        for i, turn in enumerate(facts)
    ]
    questions = [q for q in source.questions if q.kind in ("paraphrase", "note", "long")]
    return replace(source, id=f"list-{source.id}", turns=turns, questions=questions)


def _asked_before(source: Conversation) -> Conversation:
    """The question was put once already, and the assistant echoed the answer."""
    texts = {turn["id"]: turn["text"] for turn in source.turns}
    questions = [q for q in source.questions if q.kind in ("paraphrase", "note", "plain")][::2]
    turns = list(source.turns)
    for i, question in enumerate(questions):
        sitting = {"id": "echo", "session": f"echo-{i}", "at": source.now - timedelta(hours=i + 1)}
        turns.append({**sitting, "role": "user", "text": question.question})
        turns.append({**sitting, "role": "assistant", "text": texts[question.evidence[0]]})
    return replace(source, id=f"echo-{source.id}", turns=turns, questions=questions)


def _new_users(source: Conversation) -> list[Conversation]:
    """Stores of three memories."""
    questions = [q for q in source.questions if q.kind in ("paraphrase", "note")]
    stores = []
    for start in range(6):
        asked = questions[start::6][:3]
        turns = [t for t in source.turns if any(t["id"] in q.evidence for q in asked)]
        stores.append(
            replace(source, id=f"small-{start}-{source.id}", turns=turns, questions=asked)
        )
    return stores


def _facts(source: Conversation) -> list[dict[str, Any]]:
    wanted = {
        id for question in source.questions for id in (*question.evidence, *question.outdated)
    }
    return [turn for turn in source.turns if turn["id"] in wanted and turn["role"] != "assistant"]
