"""Import a ChatGPT history, and ask another model about it."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import models

from vividmemory import InvalidInputError, VividMemory

SAMPLE = {
    "Sourdough": ["My sourdough starter is called Gus.", "Feed it twice a day."],
    "Running": ["I'm training for the Lisbon half marathon.", "Add a kilometre each week."],
}


def write_sample(path: Path) -> Path:
    """An invented export, in the shape of ChatGPT's conversations.json."""

    def node(parent: str | None, role: str, text: str) -> dict:
        content = {"content_type": "text", "parts": [text]}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content}}

    conversations = [
        {
            "id": title,
            "title": title,
            "create_time": 1772476200,
            "mapping": {"1": node(None, "user", said), "2": node("1", "assistant", reply)},
            "current_node": "2",
        }
        for title, (said, reply) in SAMPLE.items()
    ]
    path.write_text(json.dumps(conversations))
    return path


parser = models.command_line(__doc__)
parser.add_argument("export", nargs="?", help="the zip from ChatGPT; the default is a tiny sample")
parser.add_argument("--ask", default="What is my sourdough starter called?", metavar="QUESTION")
arguments = parser.parse_args()
client, model = models.openai_client(arguments.model)

with TemporaryDirectory() as folder, VividMemory(Path(folder, "memory"), user="ana") as ana:
    export = arguments.export or write_sample(Path(folder, "conversations.json"))
    try:
        report = ana.admin.import_file(export, format="chatgpt")  # safe to repeat
    except InvalidInputError as error:
        sys.exit(f"Error: {error}")
    print(f"Imported {report.memories} messages.")
    for problem in report.problems:
        print(f"Left out {problem.name!r}: {problem.reason}")

    prompt = f"{ana.context(arguments.ask)}\n\n{arguments.ask}".strip()
    messages = [{"role": "user", "content": prompt}]
    response = client.chat.completions.create(model=model, messages=messages)
    print(f"ana: {arguments.ask}\n  model: {response.choices[0].message.content}")
