import pytest

from tests.support import assistant, contents, fill, user, word


@pytest.fixture
def teas(memory):
    memory.observe(
        [
            user("green tea", at="2026-01-10T10:00Z", session="a", metadata={"app": "web", "n": 1}),
            assistant("black tea", at="2026-02-10T23:30Z", session="a", metadata={"app": "web"}),
            user("white tea", at="2026-03-10T10:00Z", session="b", metadata={"tags": ["x"]}),
        ]
    )
    memory.remember("mint tea", at="2026-04-10T10:00Z")
    return memory


READS = {
    "list": lambda memory, filters: memory.list(**filters),
    "recall": lambda memory, filters: memory.recall("tea", **filters),
    "context": lambda memory, filters: memory.context("tea", **filters).memories,
}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"since": None, "role": None, "metadata": {}}, "green black white mint"),
        ({"since": "2026-02-10"}, "black white mint"),
        ({"until": "2026-02-10"}, "green black"),
        ({"since": "2026-02-10T23:30Z", "until": "2026-02-10T23:30Z"}, "black"),
        ({"since": "2027-01-01"}, ""),
        ({"kind": "note"}, "mint"),
        ({"kind": "turn"}, "green black white"),
        ({"role": "assistant"}, "black"),
        ({"role": ["user", "assistant"]}, "green black white"),
        ({"session": "a"}, "green black"),
        ({"session": ("b", "unheard of")}, "white"),
        ({"session": []}, ""),
        ({"metadata": {"app": "web"}}, "green black"),
        ({"metadata": {"app": "web", "n": 1}}, "green"),
        ({"metadata": {"tags": ["x"]}}, "white"),
        ({"metadata": {"app": None}}, ""),
        ({"session": "a", "role": "user"}, "green"),
    ],
    ids=str,
)
def test_every_read_obeys_a_filter(teas, filters, expected):
    for name, read in READS.items():
        assert set(contents(read(teas, filters))) == {f"{t} tea" for t in expected.split()}, name


def test_a_day_is_the_users_day(teas):
    day = {"since": "2026-02-11", "until": "2026-02-11"}
    assert contents(teas.list(**day)) == []
    assert contents(teas.scoped(timezone="Asia/Shanghai").list(**day)) == ["black tea"]


def test_a_filter_is_applied_before_the_limit(memory):
    memory.observe([user(f"green tea number {n}") for n in range(80)], session="loud")
    memory.observe([user("Long ago and far away somebody spilt some tea")], session="quiet")
    assert [hit.memory.session for hit in memory.recall("green tea", 1, session="quiet")] == [
        "quiet"
    ]


def test_the_list_is_by_time_and_not_by_order_of_writing(teas):
    teas.remember("old tea", at="2020-01-01")
    assert [text.split()[0] for text in contents(teas.list())] == [
        *("mint", "white", "black", "green", "old")
    ]


def test_pages_hold_each_memory_once(open_memory):
    memory = open_memory(embedder=False)
    fill(memory, 60)
    pages = [memory.list(limit=25, offset=offset) for offset in (0, 25, 50, 75)]
    assert [(len(page), page.total) for page in pages] == [(25, 60), (25, 60), (10, 60), (0, 60)]
    assert [text for page in pages for text in contents(page)] == [*map(word, range(59, -1, -1))]
    assert len(memory.list()) == 50


def test_the_total_counts_what_passes_and_a_long_memory_once(teas):
    teas.remember("I drank some tea and read a book. " * 60)
    assert teas.list(limit=1, kind="note").total == 2
