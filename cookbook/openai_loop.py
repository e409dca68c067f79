"""A chat loop on the openai SDK, with no framework: store, recall, ask."""

from tempfile import TemporaryDirectory

import models

from vividmemory import VividMemory
from vividmemory.adapting import Bridge

client, model = models.openai_client(models.command_line(__doc__).parse_args().model)
bridge = Bridge()  # takes the adapters' options, such as budget= and on_error=


def converse(user: VividMemory, session: str, *texts: str) -> None:
    memory = bridge.bind(user, session)
    history: list[dict[str, str]] = []
    for text in texts:
        question = {"role": "user", "content": text}
        bridge.store(memory, [question])  # first, so that it is kept even if the model fails
        block = bridge.prefetch(memory, text, history=history)  # leaves out what the model sees
        # Only this request holds the block, so the history stays the same for prompt caches.
        request = [*history, {"role": "user", "content": f"{block}\n\n{text}".strip()}]
        response = client.chat.completions.create(model=model, messages=request)
        answer = {"role": "assistant", "content": response.choices[0].message.content}
        print(f"ana: {text}\n  model: {answer['content']}")

        history += [question, answer]
        bridge.store(memory, [answer])
        bridge.reinforce(memory, [one.id for one in block.memories])  # what is used fades slower
    bridge.end(memory, session)


with TemporaryDirectory() as folder, VividMemory(folder, user="ana") as ana:
    converse(ana, "monday", "I keep bees on the roof.", "My sister is called Inês.")
    converse(ana, "friday", "What is my sister called?")
