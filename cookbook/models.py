"""The recipes' chat models: the one named by --model, or else a stand-in that needs no key.

The stand-in keeps nothing between calls. It can only quote what memory put into its prompt.
Each function imports its own framework, so that a recipe needs no other.
"""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from llama_index.core.llms import LLM

GIVEN = re.compile(r"<(vividmemory|documents)>\n(.*?)</\1>", re.DOTALL)
RECALLED = re.compile(r"^- .*?\d{4}-\d\d-\d\d (?!assistant)\w+: (.+)", re.MULTILINE)


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--model",
        metavar="PROVIDER:NAME",
        help="a real model, such as openai:gpt-4o-mini; the default is a stand-in",
    )
    return parser


def rag_options(description: str | None) -> argparse.Namespace:
    parser, sample = command_line(description), Path(__file__).with_name("handbook")
    parser.add_argument("folder", nargs="?", type=Path, default=sample, help="of .md and .txt")
    parser.add_argument("--store", help="a folder that keeps the index and the user between runs")
    parser.add_argument("--say", action="append", help="a message of yours; may be repeated")
    options = parser.parse_args()
    if not any(path.suffix in (".md", ".txt") for path in options.folder.rglob("*")):
        sys.exit(f"Error: {options.folder} is no folder with .md or .txt files in it.")
    options.say = options.say or [
        "When do I get my money back?",  # from the files
        "My order number is 4417.",
        "What was my order number?",  # from the user's memory
    ]
    return options


def langchain_model(name: str | None, **options: Any) -> "BaseChatModel":
    from langchain.chat_models import init_chat_model
    from langchain_core.language_models import SimpleChatModel

    if name is not None:
        provider, model = _split(name)
        with _setting_up(name, "PACKAGE"):  # LangChain's error names it
            return init_chat_model(model, model_provider=provider, **options)

    class StandIn(SimpleChatModel):
        @property
        def _llm_type(self) -> str:
            return "stand-in"

        def bind_tools(self, *_: Any, **__: Any) -> "StandIn":
            return self

        def _call(self, messages: list[Any], *_: Any, **__: Any) -> str:
            return stand_in(message.text for message in messages)

    return StandIn(**options)


def llamaindex_llm(name: str | None) -> "LLM":
    from llama_index.core.llms import ChatMessage
    from llama_index.core.llms.mock import MockFunctionCallingLLM

    if name is not None:
        with _setting_up(name, "llama-index-llms-openai-like"):
            from llama_index.llms.openai_like import OpenAILike
        client, model = openai_client(name)  # LlamaIndex does not read OPENAI_BASE_URL itself
        return OpenAILike(
            model=model,
            api_base=str(client.base_url),
            api_key=client.api_key,
            is_chat_model=True,
            is_function_calling_model=True,
        )

    def reply(messages: Iterable[ChatMessage], **_: Any) -> ChatMessage:
        text = stand_in(message.content or "" for message in messages)
        return ChatMessage(role="assistant", content=text)

    return MockFunctionCallingLLM(response_generator=reply, is_chat_model=True)


def openai_client(name: str | None) -> tuple[Any, str]:
    """An `openai.OpenAI`, or a stand-in of its shape, and the model to ask it for."""
    if name is not None:
        provider, model = _split(name)
        if provider != "openai":
            sys.exit(
                f"Error: This recipe speaks OpenAI's protocol. Give openai:{model}, "
                f"and set OPENAI_BASE_URL to {provider}'s server."
            )
        with _setting_up(name, "openai"):
            from openai import OpenAI

            return OpenAI(), model

    def create(model: str, messages: list[dict[str, str]]) -> SimpleNamespace:
        text = stand_in(message["content"] for message in messages)
        return SimpleNamespace(choices=[SimpleNamespace(message=SimpleNamespace(content=text))])

    completions = SimpleNamespace(create=create)
    return SimpleNamespace(chat=SimpleNamespace(completions=completions)), "stand-in"


def stand_in(messages: Iterable[str]) -> str:
    """Answers a question with the given line that shares the most words with it."""
    texts = list(messages)
    prompt, request = "\n".join(texts), GIVEN.sub("", texts[-1]).strip()
    if commands := re.findall(r"^\$ (.+)", texts[0], re.MULTILINE):
        return _choose(commands, prompt, earlier=texts[1:])
    if not request.endswith("?"):
        return "Noted."
    lines = []
    for tag, body in GIVEN.findall(prompt):
        lines += RECALLED.findall(body) if tag == "vividmemory" else body.splitlines()
    statements = [line for line in lines if line and not line.endswith("?")]
    if not statements:
        return "I don't know."
    best = max(statements, key=lambda line: _shared_words(line, request))
    best = max((line for line in statements if best in line), key=len)  # with its correction
    return f'I found this: "{best}"'


def _choose(commands: list[str], prompt: str, earlier: list[str]) -> str:
    """The command that a lesson advises, or else the next that has not been tried."""
    advice = " ".join(re.findall(r"lesson: .* → (.+)", prompt))
    return min(commands, key=lambda command: (command in earlier, command not in advice))


def _shared_words(one: str, other: str) -> int:
    ours, theirs = (set(re.findall(r"\w{3,}", text.lower())) for text in (one, other))
    return len(ours & theirs)


def _split(name: str) -> tuple[str, str]:
    provider, _, model = name.partition(":")
    if not (provider and model):
        sys.exit(f"Error: Give provider:name, such as openai:gpt-4o-mini, not {name!r}.")
    return provider, model


@contextmanager
def _setting_up(name: str, package: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        sys.exit(f"Error: {error}\nInstall it with: {sys.executable} -m pip install {package}")
    except Exception as error:  # noqa: BLE001 - each provider has error classes of its own
        sys.exit(
            f"Error: Cannot set up {name}: {error}\n"
            "Check the provider's name, and that its key is in the environment."
        )
