import json

import pytest

from tests.support import assistant, user

pytestmark = pytest.mark.usefixtures("keywords_only")

SAID = [
    {"role": "system", "content": "Be brief"},
    user("I keep bees in Évora"),
    {"role": "model", "parts": [{"text": "How many hives?"}]},
]
FORMS = {
    "a list": json.dumps(SAID, indent=1).encode(),
    "lines": "\r\n\n".join(json.dumps(one, ensure_ascii=False) for one in SAID).encode("utf-8-sig"),
    "a request": json.dumps({"model": "any", "messages": SAID}).encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_messages_on_standard_input_are_stored(form, run, data):
    result = run("observe", "--session", "monday", input=FORMS[form])
    assert result.stdout == "Stored 2 of 3 messages.\n"
    assert [
        (one["role"], one["content"]) for one in data("list", "--session", "monday")["items"]
    ] == [
        ("assistant", "How many hives?"),
        ("user", "I keep bees in Évora"),
    ]


def test_json_gives_the_turns(run):
    (turn,) = json.loads(run("observe", "--json", input=json.dumps(assistant("Noted"))).stdout)
    assert turn["content"] == "Noted"


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        (b" \n", "Standard input is empty"),
        (b'{"role": "user", "content": "hi"}\nI keep bees', "line 2 column 1"),
        (b'"caf\xe9"', "UTF-8"),
        (b"[" * 100_000, "not JSON"),
        (b'{"role": "user", "content": "hi"} {"role": "agent"}', "Message 2: Unknown role"),
    ],
    ids=range(5),
)
def test_bad_input_stores_nothing(given, complaint, run, data):
    run("remember", "A note")
    assert complaint in run("observe", input=given, code=2).stderr
    assert data("stats")["turns"] == 0
