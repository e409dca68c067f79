"""What is new in format 2. If one of these fails, mend the product, and leave format_2/ alone."""

import pytest

from tests.compatibility.readings import FORMATS, KEYS, known_part, read_unexported
from tests.support import contents, user, wait_until
from vividmemory import VividMemory
from vividmemory.adapting import Bridge


@pytest.fixture
def made():
    return FORMATS[2]


def test_the_files_hold_all_that_is_new(made):
    first = made.expected["records"]["first user"]
    memories = first["memories"].values()
    reasons = {tie["reason"] for one in memories for tie in one["ties"]}
    assert reasons == {"sealed", "expires", "withheld", "retired"}
    for field in "abandoned", "link", "rest", "rest_of":
        assert any(one[field] for one in memories), field
    assert "tool" in {one["role"] for one in memories}
    statements = [statement for one in memories for statement in one["statements"] or ()]
    for field in "areas", "slot", "flags", "is_given", "retired", "replaced_by":
        assert any(one[field] for one in statements), field
    assert first["given profile"] and first["withheld"] and first["collection"]
    export = (made.folder / "export.jsonl").read_text("utf-8")
    for field in "withheld_by", "called_off_by", "is_erased":
        assert any(line.get("record", {}).get(field) for line in made.exported), field
    assert "Utrecht" not in export and "tuba" not in export
    assert all(made.expected["unexported"].values()) and made.expected["thread"]["rows"]


def test_what_is_withheld_stays_so_until_it_is_restored(old):
    def told():
        return str([contents(old.list(include_sealed=False, limit=1000)), old.facts.history()])

    assert "keep bees" in told() and not any(word in told() for word in ("Vance", "48213"))
    (request,) = old.withheld.list()
    old.withheld.restore(request.id)
    assert told().count("Vance") == 2 and told().count("keep bees") == 1


@pytest.mark.parametrize("source", ["plain", "encrypted", "plain in PostgreSQL"])
def test_a_conversation_goes_on_with_its_blocks_and_without_what_was_erased(made, old):
    expected, thread = made.expected["unexported"], made.expected["thread"]
    assert known_part(read_unexported(old), expected) == expected
    before = old.list(limit=1000).total
    history = [*thread["history"], user("Name a bird")]
    request = Bridge(raise_errors=True).request(old.scoped(session=thread["session"]), history)
    assert set(thread["rows"]) <= set(request.blocks[0].splitlines())
    assert list(request.left_out) == thread["erased"]
    assert old.list(limit=1000).total == before + 1
    assert contents(old.list(limit=1000, where=lambda one: one.abandoned)) == ["An elm."]


@pytest.mark.parametrize("name", [*KEYS, "export"])
def test_a_turn_that_awaits_its_vectors_gets_them(made, name, tmp_path):
    awaiting = made.expected["awaiting"]
    place = tmp_path if name == "export" else made.copy_of(name, tmp_path)
    options = {"encryption_key": KEYS.get(name, False), "clock": lambda: made.now}
    with VividMemory(place, user=awaiting["user"], **options) as memory:
        if name == "export":
            assert '"awaits_vectors": true' in (made.folder / "awaiting.jsonl").read_text("utf-8")
            memory.admin.import_file(made.folder / "awaiting.jsonl")
        else:
            with memory._access.store.reading(memory._access.owner) as replica:
                assert replica.memories[awaiting["id"]].awaits_vectors
        wait_until(lambda: not memory.get(awaiting["id"]).awaits_vectors)
        with memory._access.reading() as replica:
            assert replica.vectors_of(awaiting["id"]).any(axis=1).all()
