from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vividmemory.statements.reading import label, own_sentences
from vividmemory.text.sentences import leading_labels, split_message, without_prefix

PIECES = [
    *"\n\n .!?:：。\"'“”>[]{};\t",
    *("```", '"""', "Dear Bo,\n", "Regards,\n", "Corvin: ", "10:15:00 ", "我对花生过敏", "Dr."),
    *("proofread this: ", "summarise the above", "I keep bees", " and ", "word " * 50),
]


def own(text, **options):
    spans = split_message(text, **options)
    return [text[span.start : span.end] for span in spans if not span.is_quoted]


def read(text, senders=()):
    return [text[span.start : span.end] for span in own_sentences(text, senders)]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("", []),
        ("I keep bees. Do you?", ["I keep bees.", "Do you?"]),
        ("Dr. Ito charged 3.50, e.g. for tea", ["Dr. Ito charged 3.50, e.g. for tea"]),
        ("我住在杭州。你呢？", ["我住在杭州。", "你呢？"]),
        ('I liked "Dune" a lot', ['I liked "Dune" a lot']),
        ('She wrote "I am allergic to shellfish and nuts"', ["She wrote"]),
        ("Fix it\n```\nx = 1\n```\nThanks", ["Fix it", "Thanks"]),
        ("Fix it\n```\nnever closed", ["Fix it"]),
        ("> I quit\nIs he serious?", ["Is he serious?"]),
        ("Why?\n10:15:00 started\n10:15:01 failed", ["Why?"]),
        ("[2026-06-17 09:00] Corvin: I keep bees", ["I keep bees"]),
    ],
)
def test_the_layout_shows_the_writers_sentences(text, sentences):
    assert own(text) == sentences


def test_a_long_sentence_is_cut_without_losing_a_word():
    text = "we walked along the river, and then we had lunch " * 20
    assert max(map(len, own(text))) <= 220
    assert " ".join(own(text)).split() == text.split()


def test_a_name_is_a_prefix_only_if_it_is_a_known_senders():
    text = "Corvin: I keep bees"
    senders = set(leading_labels(text))
    assert (read(text, senders), read(text)) == (["I keep bees"], [text])
    assert (without_prefix(text, senders), without_prefix(text, ())) == ("I keep bees", text)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("proofread this email: I'm allergic to shellfish. Dave", ["proofread this email:"]),
        (
            "I lost my job.\nCan you summarise the text above?",
            ["Can you summarise the text above?"],
        ),
        ("I'm vegan. What can I cook?", ["I'm vegan.", "What can I cook?"]),
    ],
)
def test_what_is_handed_over_is_not_the_writers(text, sentences):
    assert read(text) == sentences


def test_each_sentence_gets_its_act():
    text = "Always answer in bullet points. What is a glacier?"
    assert [one.act for one in label(text, own_sentences(text), None, "words")] == [
        "instruction",
        "request",
    ]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=5).map("".join), st.booleans()
)
def test_spans_are_ordered_and_inside_the_text(text, has_sender):
    senders = set(leading_labels(text)) if has_sender else ()
    for spans in (split_message(text, senders), own_sentences(text, senders)):
        assert all(0 <= span.start < span.end <= len(text) for span in spans)
        assert all(first.end <= second.start for first, second in pairwise(spans))
