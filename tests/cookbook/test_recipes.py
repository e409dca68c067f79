"""Every recipe, with the stand-in and with --model."""

import json
import re
import runpy

import pytest
from fastapi.testclient import TestClient

from tests.cookbook.provider import KEY
from tests.cookbook.running import COOKBOOK, models, run_recipe
from tests.support import ROOT
from vividmemory import VividMemory

PAGE = (ROOT / "docs" / "getting-started.md").read_text(encoding="utf-8")
EXTRAS = dict(re.findall(r"^\| \[`(\w+)\.py`\].*\| `?(\w+)[^|]*\|$", PAGE, re.MULTILINE))
PACKAGES = {
    "langchain": ("langchain", "langgraph", "vividmemory_langchain"),
    "llamaindex": ("llama_index", "vividmemory_llamaindex"),
}
PROVIDERS = ("openai", "langchain_openai", "llama_index.llms")
# What the model's answers hold, in order. It can get these from the memory alone.
ANSWERS = {
    "langchain_agent": ["peanuts", "I don't know"],
    "langgraph_graph": ["Porto"],
    "deep_agent": ["peanuts"],
    "langchain_rag": ["14 days", "4417"],
    "fastapi_service": ["4417", "9052", "14 days"],
    "llamaindex_chat": ["Miso"],
    "llamaindex_agent": ["window seat"],
    "llamaindex_rag": ["14 days", "4417"],
    "openai_loop": ["Inês"],
    "coding_agent": ["tests/test_cart.py", "unittest test_cart", "discover", "discover"],
    "companion": ["dentist", "heart attack", "pottery", "blue bowl", "lentil soup"],
    "chatgpt_import": ["Gus"],
}
WITH_TOOLS = {"langchain_agent": "peanuts", "llamaindex_agent": "window seat"}


def other_frameworks(recipe):
    others = (names for extra, names in PACKAGES.items() if extra != EXTRAS[recipe])
    return sum(others, ())


def assert_remembers(recipe, output):
    answers = re.findall(r"^  [Mm]odel: (?!Noted)(.*)", output, re.MULTILINE)
    assert len(answers) == len(ANSWERS[recipe]), output
    for answer, expected in zip(answers, ANSWERS[recipe], strict=True):
        assert expected in answer, output


def answer_like_the_stand_in(request):
    """But first try the recall tool on a question, if it is offered."""
    messages = request["messages"]
    offered = [tool["function"]["name"] for tool in request.get("tools") or ()]
    last = models.GIVEN.sub("", messages[-1]["content"]).strip()
    if "recall" in offered and last.endswith("?"):
        function = {"name": "recall", "arguments": json.dumps({"query": last})}
        return {"tool_calls": [{"index": 0, "id": "1", "type": "function", "function": function}]}
    said = (m["content"] for m in messages if m["role"] != "tool" and not m.get("tool_calls"))
    return {"content": models.stand_in(said)}


@pytest.fixture
def keyed_provider(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    provider.answer = answer_like_the_stand_in
    return provider


def test_every_recipe_is_on_the_page_and_tested():
    recipes = {path.stem for path in COOKBOOK.glob("*.py")} - {"demo", "demo_models", "models"}
    assert recipes == EXTRAS.keys() == ANSWERS.keys()


@pytest.mark.parametrize("recipe", ANSWERS)
def test_it_remembers_with_no_key_and_only_its_own_extra(recipe, provider):
    assert_remembers(recipe, run_recipe(recipe, without=other_frameworks(recipe) + PROVIDERS))
    assert provider.requests == []


@pytest.mark.parametrize("recipe", ANSWERS)
def test_it_remembers_with_a_named_model(recipe, keyed_provider):
    output = run_recipe(recipe, "--model", "openai:tiny:1b", without=other_frameworks(recipe))
    assert_remembers(recipe, output)
    assert {request["model"] for request in keyed_provider.requests} == {"tiny:1b"}
    if recipe in WITH_TOOLS:
        last = (request["messages"][-1] for request in keyed_provider.requests)
        assert any(m["role"] == "tool" and WITH_TOOLS[recipe] in m["content"] for m in last)


@pytest.mark.parametrize("recipe", ["langchain_agent", "llamaindex_chat", "coding_agent"])
def test_the_stand_in_is_lost_without_memory(recipe, monkeypatch):
    context = VividMemory.context

    def a_strangers_context(memory, *arguments, **options):
        return context(memory.scoped(user="stranger"), *arguments, **options)

    monkeypatch.setattr(VividMemory, "context", a_strangers_context)
    output = run_recipe(recipe)
    with pytest.raises(AssertionError):
        assert_remembers(recipe, output)


def test_the_page_shows_what_is_printed():
    assert f"```text\n{run_recipe('langchain_agent')}```" in PAGE


@pytest.mark.parametrize(
    ("recipe", "model", "without", "advice"),
    [
        ("langchain_agent", "tiny", (), "provider:name"),
        ("langchain_agent", "acme:tiny", (), "(?s)Cannot set up acme:tiny.*openai"),
        ("langchain_agent", "openai:tiny", (), "(?s)Cannot set up openai:tiny.*OPENAI_API_KEY"),
        ("openai_loop", "tiny", (), "provider:name"),
        ("openai_loop", "acme:tiny", (), "OPENAI_BASE_URL"),
        ("openai_loop", "openai:tiny", (), "OPENAI_API_KEY"),
        ("openai_loop", "openai:tiny", PROVIDERS, "pip install openai"),
        ("llamaindex_chat", "openai:tiny", (), "OPENAI_API_KEY"),
        ("llamaindex_chat", "openai:tiny", PROVIDERS, "pip install llama-index-llms-openai-like"),
    ],
)
def test_a_model_that_cannot_be_set_up(recipe, model, without, advice, provider):
    with pytest.raises(SystemExit, match=advice):
        run_recipe(recipe, "--model", model, without=without)


def test_the_coding_agent_runs_only_its_own_commands(keyed_provider, tmp_path):
    command = f"python -c open({str(tmp_path / 'ran')!r},'w')"
    keyed_provider.answer = lambda request: {"content": command}
    assert "passed" not in run_recipe("coding_agent", "--model", "openai:tiny")
    assert not (tmp_path / "ran").exists()


def test_importing_an_export_of_ones_own(tmp_path):
    message = {"author": {"role": "user"}, "content": {"content_type": "text"}}
    message["content"]["parts"] = ["My boat is called Petrel."]
    export = tmp_path / "conversations.json"
    export.write_text(json.dumps([{"title": "Boats", "mapping": {"1": {"message": message}}}]))
    assert "Petrel" in run_recipe("chatgpt_import", export, "--ask", "What is my boat called?")
    with pytest.raises(SystemExit, match=r"missing\.zip"):
        run_recipe("chatgpt_import", tmp_path / "missing.zip")


@pytest.mark.parametrize("recipe", ["langchain_rag", "llamaindex_rag"])
def test_rag_follows_a_folder_of_ones_own_and_remembers_between_runs(recipe, tmp_path):
    def say(*texts):
        said = (f"--say={text}" for text in texts)
        return run_recipe(recipe, files, "--store", tmp_path / "store", *said)

    files, ferry, key = tmp_path / "files", "When does the ferry leave?", "Where is the spare key?"
    with pytest.raises(SystemExit, match="no folder with"):
        say(ferry)
    (files / "deep").mkdir(parents=True)
    filler = "The committee went through the usual business.\n" * 150
    (files / "deep" / "minutes.md").write_text(f"{filler}The spare key is in the shed.\n{filler}")
    (files / "ferry.txt").write_text("The ferry leaves at nine.")
    output = say("My boat is called Petrel.", ferry, key, "Who wrote Hamlet?")
    assert all(part in output for part in ("at nine", "in the shed", "minutes.md"))
    assert "Hamlet?\n  sources: none" in output
    (files / "deep" / "minutes.md").unlink()
    (files / "ferry.txt").write_text("The ferry leaves at ten.")
    assert "Petrel" in say("What is my boat called?")
    with VividMemory(tmp_path / "store") as memory:
        left = [one.content for one in memory.space("files").documents.list()]
    assert left == ["The ferry leaves at ten."]


def test_the_service_keeps_its_users_apart(memory, monkeypatch):
    monkeypatch.syspath_prepend(COOKBOOK)
    create_app = runpy.run_path(str(COOKBOOK / "fastapi_service.py"))["create_app"]
    app = create_app(memory, models.langchain_model(None), {"a": "ana", "b": "ben"})
    ana, ben, stranger = (TestClient(app, headers={"Authorization": f"Bearer {t}"}) for t in "abc")
    ana.post("/chat", json={"text": "My order number is 4417."})
    asking = {"text": "What was my order number?", "user_id": "ana"}
    assert ben.post("/chat", json=asking).json() == "I don't know."
    assert stranger.post("/chat", json=asking).status_code == 401
    ben.delete("/memories")
    assert ben.get("/memories").json() == []
    assert "My order number is 4417." in ana.get("/memories").json()
