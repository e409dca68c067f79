"""A coding agent that fails, keeps the lesson, and gets it right at once the next time."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import models

from vividmemory import VividMemory

PROJECT = {
    "cart.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_cart.py": (
        "import unittest\nimport cart\n\n"
        "class Cart(unittest.TestCase):\n"
        "    def test_total(self):\n"
        "        self.assertEqual(cart.total([2, 3]), 5)\n"
    ),
}
# The model chooses among these, so it can run nothing else on your machine.
COMMANDS = [
    "python tests/test_cart.py",
    "python -m unittest test_cart",
    "python -m unittest discover tests",
]
INSTRUCTIONS = "Reply with one of these commands, and nothing else.\n$ " + "\n$ ".join(COMMANDS)

client, model = models.openai_client(models.command_line(__doc__).parse_args().model)


def run(command: str, project: Path) -> str | None:
    """Returns the last line of the error, if the command fails."""
    if command not in COMMANDS:
        return "That is not one of the commands."
    arguments = [sys.executable, *command.split()[1:]]
    done = subprocess.run(arguments, cwd=project, capture_output=True, text=True)
    return done.stderr.splitlines()[-1] if done.returncode else None


def work(memory: VividMemory, project: Path, request: str) -> None:
    print(f"ana: {request}")
    block = memory.context(request, mode="coding")  # with the lessons that bear on it
    messages = [
        {"role": "system", "content": INSTRUCTIONS},
        {"role": "user", "content": f"{block}\n\n{request}".strip()},
    ]
    task = memory.tasks.start(request)
    errors = []
    for _ in COMMANDS:
        response = client.chat.completions.create(model=model, messages=messages)
        command = response.choices[0].message.content.strip("$` \n")
        error = run(command, project)
        print(f"  model: {command}\n    {error or 'passed'}")
        memory.tasks.log(task.id, command, error=error)
        if error is None:
            memory.tasks.complete(task.id)
            if errors:
                memory.lessons.add(request, trigger=errors[0], strategy=f"use {command}")
            return
        errors.append(error)
        messages += [{"role": "assistant", "content": command}, {"role": "user", "content": error}]
    memory.tasks.fail(task.id, errors[-1])  # this makes a lesson too


with TemporaryDirectory() as folder, VividMemory(Path(folder, "memory"), user="ana") as ana:
    project = Path(folder, "shop")
    for name, code in PROJECT.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(code)

    shop = ana.scoped(workspace="shop")  # what it learns here stays out of other projects
    work(shop.scoped(session="monday"), project, "Run the cart tests.")
    work(shop.scoped(session="friday"), project, "Check that the tests still pass.")
