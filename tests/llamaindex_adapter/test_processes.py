"""What only a new interpreter can show."""

import subprocess
import sys
from pathlib import Path

from tests.llamaindex_adapter.support import ANSWER, ASK_CAT, CALLERS, CAT, condense_question
from vividmemory_llamaindex import VividChatMemory, VividRetriever

ONE_TURN = """
import os, sys
from tests.llamaindex_adapter.support import CAT, ScriptedModel, simple
from vividmemory import VividMemory
from vividmemory_llamaindex import VividChatMemory

chat = VividChatMemory(VividMemory(sys.argv[1], user="ana"), session="t1")
simple(ScriptedModel(), chat, system_prompt="Be kind.").chat(CAT)
print([name for name in ("tiktoken", "nltk") if name in sys.modules], flush=True)
os._exit(0)  # no chance to save anything on the way out
"""

WITHOUT_THE_FRAMEWORK = """
import sys
sys.modules["llama_index"] = None
try:
    import vividmemory_llamaindex
except ImportError as error:
    print(type(error).__name__, error)
"""


def python(program, *arguments):
    command = [sys.executable, "-c", program, *arguments]
    root = Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_one_short_turn_in_another_process_is_recalled_by_every_caller(store, open_memory, model):
    libraries_that_download = python(ONE_TURN, store)
    assert libraries_that_download.strip() == "[]"

    ana = open_memory(user="ana")
    assert [m.content for m in VividChatMemory(ana, "t1").get_all()] == [CAT, ANSWER]
    for name, ask in CALLERS.items():
        ask(model, VividChatMemory(ana, name), ASK_CAT)
        assert f"user: {CAT}" in model.prompt, name
    condense_question(model, VividChatMemory(ana), VividRetriever(ana, session="t1")).chat(ASK_CAT)
    assert CAT in model.prompt


def test_importing_without_the_framework_names_the_install_command():
    printed = python(WITHOUT_THE_FRAMEWORK)
    assert printed.startswith("MissingExtraError")
    assert 'pip install "vividmemory[llamaindex]"' in printed
