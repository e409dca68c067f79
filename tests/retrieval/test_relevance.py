"""A hit's relevance, and the search among documents that it orders."""

import pytest

from tests.support import MirrorEncoder, contents, user, word
from vividmemory import InvalidInputError
from vividmemory.read import search

PAGES = {
    "tides": "The ferry leaves at high tide, and the crossing takes forty minutes.",
    "dogs": "Dogs travel free on the outer deck, and must be kept on a lead.",
    "fares": "A return ticket costs 18 pounds. Children under five pay nothing.",
    "storm": "Sailings are cancelled when the wind is above force seven.",
}
ANSWERED = {
    "Can I bring my puppy on board?": "dogs",
    "ticket price": "fares",
    "How long is the crossing?": "tides",
    "Do you sail in a gale?": "storm",
}
OFF_TOPIC = [
    "pizza",
    "How are you?",
    "best pizza in naples",
    "Write a Python function that reverses a linked list, and explain how long it takes to run.",
    "???",
]


def add(memory, pages):
    memory.documents.add({"key": key, "content": text} for key, text in pages.items())


def keys(hits):
    return [hit.memory.document.key for hit in hits]


@pytest.mark.parametrize("kind", ["document", "note"])
def test_one_threshold_serves_every_query(memory, kind):
    if kind == "document":
        add(memory, PAGES)
    for text in PAGES.values() if kind == "note" else ():
        memory.remember(text)
    for query, key in ANSWERED.items():
        assert PAGES[key] in contents(memory.recall(query, kind=kind, min_relevance=0.5))
    for query in OFF_TOPIC:
        assert memory.recall(query, kind=kind, min_relevance=0.5) == [], query


def test_with_keywords_alone_it_rests_on_the_share_of_the_query(plain):
    add(plain, PAGES)
    assert keys(plain.documents.search("ferry", min_relevance=0.5)) == ["tides"]
    long = "Write a short poem about a dragon who learns to bake bread in five lessons"
    assert plain.documents.search(long) != plain.documents.search(long, min_relevance=0.5) == []


def test_it_does_not_depend_on_the_ranking_weights_the_limit_or_a_filter(memory, monkeypatch):
    add(memory, PAGES)
    query, fitted = "Can I bring my puppy on board?", search.fitted
    expected = {hit.memory.id: pytest.approx(hit.relevance) for hit in memory.recall(query)}
    monkeypatch.setattr(search, "fitted", lambda *given: fitted(*given)[::-1])
    for hits in (
        memory.recall(query, 1),
        memory.documents.search(query),
        memory.documents.search(query, where=lambda one: one.document.key == "storm"),
    ):
        assert [hit.relevance for hit in hits] == [expected[hit.memory.id] for hit in hits] != []


def test_a_threshold_that_keeps_a_value_keeps_its_correction(memory, clock):
    for text in ("my flight to berlin is on the 14th", "sorry typo, 24th"):
        memory.observe([user(text)], session="chat")
        clock.advance(minutes=1)
    new, old = memory.recall("When is my flight to Berlin?")
    assert "24th" in new.memory.content
    assert new.relevance >= old.relevance > 0.5


def test_words_that_are_spread_over_a_document_count_together(plain):
    gap = " ".join(f"{word(n)}." for n in range(50))
    pages = {"one": f"Otters. {gap} Eels. {gap}", "both": f"Otters. {gap} Kelp. {gap}"}
    add(plain, pages | {"other": f"Crabs. {gap} Kelp. {gap}"})
    best, *others = plain.documents.search("otters kelp")
    assert best.memory.document.key == "both"
    assert best.relevance > max(hit.relevance for hit in others) + 0.02


def test_a_date_in_a_query_is_matched_in_a_documents_words(plain):
    add(plain, {month: f"The board met on 4 {month} 2024." for month in ("May", "June", "July")})
    best, second, _ = plain.documents.search("Who met on 4 June 2024?")
    assert (best.memory.document.key, best.score > second.score) == ("June", True)


def test_an_identifier_beats_its_look_alikes(memory):
    add(memory, {str(n): f"Error QB-{n} means that a lock is held." for n in range(1400, 1430)})
    assert keys(memory.documents.search("QB-1407", 1)) == ["1407"]


def test_a_distrusted_document_falls_behind_and_keeps_its_relevance(plain):
    add(plain, PAGES | {"rumour": "The ferry."})
    best = plain.documents.search("ferry")[0]
    plain.update(best.memory.id, trust=0.2)
    last = plain.documents.search("ferry")[-1]
    assert (last.memory.id, last.relevance) == (best.memory.id, best.relevance)
    assert last.score == pytest.approx(sum(last.signals.values()))


def test_diversity_works_with_keywords_alone(plain):
    add(plain, {"a": "Ferry fares rise", "b": "Ferry fares rise", "c": "Ferry dogs travel free"})
    assert keys(plain.documents.search("ferry fares", 2)) == ["a", "b"]
    assert keys(plain.documents.search("ferry fares", 2, diversity=0.5)) == ["a", "c"]


def test_an_unchanged_document_is_not_embedded_again(open_memory):
    seen = []
    memory = open_memory(embedder=lambda texts: seen.extend(texts) or MirrorEncoder()(texts))
    add(memory, {"same": word(1), "changed": word(2)})
    seen.clear()
    add(memory, {"changed": word(3), "same": word(1)})
    assert seen == [word(3)]
    assert [keys(memory.recall(word(n)[::-1], 1)) for n in (1, 3)] == [["same"], ["changed"]]


@pytest.mark.parametrize("option", [{"min_relevance": 2}, {"diversity": -1}, {"pool": 0}])
def test_a_bad_option_is_refused(plain, option):
    with pytest.raises(InvalidInputError, match=next(iter(option))):
        plain.documents.search("ferry", **option)
