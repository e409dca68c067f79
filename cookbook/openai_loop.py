"""A chat loop on the openai SDK, with no framework: recall, ask, store."""

from tempfile import TemporaryDirectory

import models

from vividmemory import VividMemory

client, model = models.openai_client(models.command_line(__doc__).parse_args().model)


def converse(memory: VividMemory, *texts: str) -> None:
    history: list[dict[str, str]] = []
    for text in texts:
        block = memory.context(text, history=history)  # leaves out what the model can see anyway
        # Only this request holds the block, so the history stays the same for prompt caches.
        request = [*history, {"role": "user", "content": f"{block}\n\n{text}".strip()}]
        response = client.chat.completions.create(model=model, messages=request)
        reply = response.choices[0].message.content
        print(f"ana: {text}\n  model: {reply}")

        turn = [{"role": "user", "content": text}, {"role": "assistant", "content": reply}]
        history += turn
        memory.observe(turn)
        memory.reinforce(recalled.id for recalled in block.memories)  # what is used fades slower
    memory.sleep()  # tidies up; the adapters do this in the background


with TemporaryDirectory() as folder, VividMemory(folder, user="ana") as ana:
    converse(ana.scoped(session="monday"), "I keep bees on the roof.", "My sister is called Inês.")
    converse(ana.scoped(session="friday"), "What is my sister called?")
