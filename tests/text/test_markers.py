import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import OPENING
from vividmemory.text.escaping import CLOSING, as_data, without_blocks

BLOCK = f"{OPENING}\n- 2026-03-01 user: My cat is Miso\n- 2026-03-02 note: 我住在成都\n{CLOSING}"
PIECES = [*"<>/＜／{} \n\r\u200b\u200d\u2028\x00\x85a3=", "vividmemory", OPENING, CLOSING]
tricky_text = st.lists(st.sampled_from(PIECES)).map("".join)


@given(tricky_text)
def test_escaped_text_is_one_line_without_markers_or_templates(text):
    escaped = as_data(text)
    assert len(escaped.splitlines()) <= 1
    assert not re.search(r"[{}]|<\s*/?\s*vividmemory", escaped)
    assert "</" not in unicodedata.normalize("NFKC", escaped)


@given(tricky_text)
def test_a_block_of_any_text_is_removed_whole(text):
    assert without_blocks(f"{OPENING}\n- note: {as_data(text)}\n{CLOSING}\n\nHello") == "Hello"


@pytest.mark.parametrize("text", ["a < b, x <= 3 and I <3 you", "我住在成都。", "🧑‍🌾 & 'C++' > C"])
def test_ordinary_text_is_not_escaped(text):
    assert as_data(text) == text


def test_credentials_are_masked_again_on_the_way_out():
    assert "fakepw" not in as_data("postgres://app:fakepw@db/x")


@pytest.mark.parametrize(
    ("echo", "left"),
    [
        (f"Before {BLOCK} between {BLOCK}\nafter", "Before between after"),
        (BLOCK.replace("\n", " "), ""),
        (BLOCK.replace("\n", "\r\n"), ""),
        (BLOCK.removesuffix(CLOSING) + "Her name is Miso.", "Her name is Miso."),
    ],
    ids=["twice", "re-wrapped", "Windows", "never closed"],
)
def test_an_echoed_block_is_removed(echo, left):
    assert without_blocks(echo) == left


def test_talk_about_the_markers_is_kept():
    text = "Why does <vividmemory> end with </vividmemory>?"
    assert without_blocks(text) == text
