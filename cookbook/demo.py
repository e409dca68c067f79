"""Tell a LangChain agent and a LlamaIndex chat engine some things, and ask three days later."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import models

try:
    from langchain_core.callbacks import BaseCallbackHandler
except ImportError:
    sys.exit('Error: The demo needs the langchain extra: pip install ".[langchain]"')

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import BaseMessage

    from vividmemory import VividMemory

# Each step is a process of its own, on a simulated day.
STEPS = {
    "Monday": [
        "Please keep your answers short.",
        "I'm allergic to peanuts.",
        "My parents are coming for dinner on Friday.",
        "Sorry, I meant Saturday.",
    ],
    "Thursday": ["What should I cook for my parents?"],
}
DAYS = {
    "Monday": datetime(2026, 3, 9, 10, tzinfo=UTC),
    "Thursday": datetime(2026, 3, 12, 10, tzinfo=UTC),
}
BLOCK = re.compile(r"<vividmemory>.*</vividmemory>", re.DOTALL)


class Witness(BaseCallbackHandler):
    """Sits on the model, so what the demo prints is what the model really got."""

    last_message = ""
    failure: BaseException | None = None

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list["BaseMessage"]], **_: Any
    ) -> None:
        self.last_message = messages[0][-1].text

    def on_llm_error(self, error: BaseException, **_: Any) -> None:
        self.failure = error


def langchain_agent(memory: "VividMemory", model: "BaseChatModel") -> Callable[[str], str]:
    from langchain.agents import create_agent

    from vividmemory_langchain import MemoryMiddleware

    agent = create_agent(model, middleware=[MemoryMiddleware(memory, raise_errors=True)])
    return lambda text: agent.invoke({"messages": text})["messages"][-1].text


def llamaindex_engine(memory: "VividMemory", model: "BaseChatModel") -> Callable[[str], str]:
    from demo_models import ForLlamaIndex
    from llama_index.core.chat_engine import SimpleChatEngine

    from vividmemory_llamaindex import VividChatMemory

    chat = VividChatMemory(memory, raise_errors=True)  # a new session, so no old transcript
    engine = SimpleChatEngine.from_defaults(llm=ForLlamaIndex(model=model), memory=chat)
    return lambda text: engine.chat(text).response


# A user each, so that neither framework can answer from what the other stored.
FRAMEWORKS = [("LangChain agent", "Ana", langchain_agent)]
if HAS_LLAMAINDEX := find_spec("llama_index") is not None:
    FRAMEWORKS.append(("LlamaIndex chat engine", "Ben", llamaindex_engine))


def run_step(step: str, store: str, model_name: str | None) -> None:
    from vividmemory import VividMemory, VividMemoryError

    witness = Witness()
    model = models.langchain_model(model_name, callbacks=[witness])
    shift = DAYS[step] - datetime.now(UTC)
    print(f"\n=== {step}, {DAYS[step].date()}, in process {os.getpid()} ===")
    try:
        with VividMemory(store, timezone="UTC", clock=lambda: datetime.now(UTC) + shift) as memory:
            for title, user, build in FRAMEWORKS:
                print(f"\n{title}")
                say = build(memory.scoped(user=user), model)
                for text in STEPS[step]:
                    print(f"  {user}: {text}")
                    answer = say(text)
                    if step == "Thursday" and (block := BLOCK.search(witness.last_message)):
                        print("  The model received this block with the question:")
                        print(textwrap.indent(block[0], "    | "))
                    print(f"  Model: {answer}")
    except VividMemoryError as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        if error is not witness.failure:  # each provider has error classes of its own
            raise
        sys.exit(f"Error: {model_name} did not answer: {error}\nCheck the model's name and key.")


def run_both_steps(model_name: str | None) -> None:
    if not HAS_LLAMAINDEX:
        print("Playing LangChain alone. With the llamaindex extra, LlamaIndex plays too.")
    if model_name is None:
        print("Using a stand-in model, which only quotes. The frameworks and memory are real.")
        print('For a real model: make demo ARGS="--model provider:name"', flush=True)
    else:
        print(f"Using the model {model_name}.", flush=True)
    model_option = [] if model_name is None else [f"--model={model_name}"]
    with tempfile.TemporaryDirectory(prefix="vividmemory-demo-") as store:
        for step in STEPS:
            command = [sys.executable, "-u", __file__, "--step", step, store, *model_option]
            if status := subprocess.call(command):
                sys.exit(status)


def main() -> None:
    parser = models.command_line(__doc__)
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step:
        run_step(*arguments.step, arguments.model)
    else:
        run_both_steps(arguments.model)


if __name__ == "__main__":
    main()
