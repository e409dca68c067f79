from hypothesis import given
from hypothesis import strategies as st

from vividmemory.text.passages import split_passages

PIECES = [
    "A short sentence. ",
    "我住在成都。",
    "没有标点" * 40,
    "x" * 500,
    "🐝" * 90,
    "\n",
    " " * 400,
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_passages_are_short_and_leave_out_nothing_but_white_space(text):
    passages = split_passages(text)
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(passage.encode()) <= 600 for passage in passages)


def test_the_cuts_never_move_since_stored_vectors_depend_on_them():
    english, chinese = "Twenty bytes, this. ", "我住在成都。"
    assert split_passages(english * 30) == [english * 30]
    assert split_passages(english * 31) == [(english * 18).strip(), (english * 13).strip()]
    assert split_passages(chinese * 34) == [chinese * 20, chinese * 14]
