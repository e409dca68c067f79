import sys

import numpy as np
import pytest

from tests.support import MirrorEncoder, contents, fill, finds_by_meaning, user
from vividmemory import EncoderMismatchError, InvalidInputError, MissingExtraError
from vividmemory.embedding import multilingual

FRENCH = ["Je joue du violoncelle le soir", "La facture est en retard", "On a adopté un chiot"]


@pytest.fixture
def stand_in(monkeypatch):
    """The real model needs torch, and has the slow tests."""
    monkeypatch.setattr(
        multilingual, "raw_vectors", lambda texts: np.array(MirrorEncoder(384)(texts))
    )


def advice(memory):
    (check,) = (check for check in memory.admin.check() if check.name == "encoder")
    assert check.status == "ok"
    return check.detail


def test_without_the_extra_it_says_what_to_install(open_memory, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    # Another test may have loaded the model already.
    monkeypatch.setattr(multilingual, "_load", multilingual._load.__wrapped__)
    with pytest.raises(MissingExtraError, match=r"vividmemory\[multilingual]"):
        open_memory(embedder="multilingual").remember("I keep bees")


def test_a_moved_store_opens_with_it_by_default(memory, open_memory, stand_in):
    fill(memory, 5)
    memory.admin.reindex("multilingual")
    reopened = open_memory()
    assert "multilingual" in reopened.stats().encoder
    assert finds_by_meaning(reopened, 3)
    with pytest.raises(EncoderMismatchError):
        open_memory(embedder=MirrorEncoder(seed=1))


def test_a_move_reports_its_progress_over_all_users(open_memory, stand_in):
    memory, reports = open_memory(embedder=False), []
    fill(memory, 70)
    memory.scoped(user="bob").documents.add([{"key": "a", "content": "A manual"}])
    memory.admin.reindex("multilingual", progress=lambda *counts: reports.append(counts))
    assert (len(reports), reports[-1], sorted(reports)) == (3, (71, 71), reports)
    with pytest.raises(InvalidInputError, match="progress must be a function"):
        memory.admin.reindex("multilingual", progress=True)


def test_the_doctor_suggests_it_only_where_it_would_help(memory, stand_in):
    memory.observe([user("They said that the train was late"), user("Je suis dans le train")])
    assert "multilingual" not in advice(memory)
    memory.observe(map(user, FRENCH))
    assert "reindex --store STORE --embedder multilingual" in advice(memory)
    memory.admin.reindex("multilingual")
    assert "reindex" not in advice(memory)


@pytest.mark.slow
def test_the_real_model_finds_by_meaning_across_languages(memory):
    pytest.importorskip("sentence_transformers")
    for number, text in enumerate(FRENCH):
        memory.scoped(session=str(number)).observe([user(text)])
    memory.admin.reindex("multilingual")
    for query, answer in [
        ("Welches Musikinstrument?", FRENCH[0]),
        ("неоплаченный счёт", FRENCH[1]),
        ("うちの犬", FRENCH[2]),
    ]:
        assert contents(memory.recall(query, 1)) == [answer]
    assert memory.context("Quelle est la capitale du Pérou ?").text == ""


@pytest.mark.slow
def test_the_real_model_puts_unrelated_sentences_near_zero():
    pytest.importorskip("sentence_transformers")
    first, same, other = multilingual.Multilingual().embed(
        ["My sister lives in Oslo", "Моя сестра живёт в Осло", "Как заменить лампочку?"]
    )
    assert abs(same @ other) < 0.25 < 0.5 < first @ same
