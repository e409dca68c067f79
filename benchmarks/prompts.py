"""Each LLM feature on a few small cases, with a real model.

    python benchmarks/prompts.py [--model NAME] [--url URL] [--seconds 170]

With --url the model is behind an OpenAI-compatible server. Without, transformers runs it here.
The cases and their right answers are model-labelled. docs/benchmarks.md has the results.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial

from vividmemory import LlmError, VividMemory
from vividmemory.llm import openai_compatible

LONGEST_REPLY = 80  # tokens


def extracts(text: str, value: str, memory: VividMemory) -> bool:
    memory.observe([{"role": "user", "content": text}])
    memory.facts.consolidate()
    return any(value in fact.object for fact in memory.facts.list("user"))


def splits(query: str, memory: VividMemory) -> bool:
    wanted = memory.remember("My doctor told me to exercise and sleep more.")
    memory.remember("The printer is out of ink.")
    return [hit.memory.id for hit in memory.insights.explore(query, 1)] == [wanted.id]


def edits(text: str, instruction: str, actions: list[str], memory: VividMemory) -> bool:
    memory.remember(text)
    return [edit.action for edit in memory.curate.plan(instruction)] == actions


def reflects(memory: VividMemory) -> bool:
    memory.remember("I was nervous before my first piano lesson.")
    memory.remember("I played the piano for friends and felt proud.")
    return "piano" in memory.insights.reflect().text.lower()


def infers(text: str, links: int, memory: VividMemory) -> bool:
    memory.remember("A storm knocked down the power lines.")
    return len(memory.yggdrasil.infer([memory.remember(text).id])) == links


def summarises(memory: VividMemory) -> bool:
    for text in "I planted tomatoes in April.", "Slugs ate my lettuce.":
        memory.categories.add("garden", memory.remember(text).id)
    summary = memory.categories.summarise("garden").text.lower()
    return "tomato" in summary and "lettuce" in summary


CASES: dict[str, Callable[[VividMemory], bool]] = {
    "consolidate: employer": partial(extracts, "I work at Norvik.", "Norvik"),
    "split: health": partial(splits, "How is my health?"),
    "edit: forget": partial(edits, "My locker is 12.", "Forget my locker number.", ["forget"]),
    "reflect": reflects,
    "infer: related": partial(infers, "All our frozen food thawed.", 1),
    "summarise": summarises,
    "edit: keep": partial(edits, "My bike is teal.", "Forget my bike lock's code.", []),
    "infer: unrelated": partial(infers, "My niece collects stamps.", 0),
    "edit: update": partial(edits, "My locker is 12.", "My locker is now 88.", ["update"]),
    "consolidate: Chinese": partial(extracts, "我住在成都。", "成都"),
}


def local_model(name: str, seconds: float) -> Callable[[str], str]:
    """It stops generating once `seconds` have been spent on all prompts together."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")

    def complete(prompt: str) -> str:
        nonlocal seconds
        if seconds <= 0:
            raise TimeoutError("--seconds ran out")
        given = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}],
            add_generation_prompt=True,
            return_dict=True,
            return_tensors="pt",
        )
        start = time.monotonic()
        tokens = model.generate(
            **given, max_new_tokens=LONGEST_REPLY, max_time=seconds, do_sample=False
        )
        seconds -= time.monotonic() - start
        if seconds <= 0:
            raise TimeoutError("--seconds ran out")
        return tokenizer.decode(tokens[0, given["input_ids"].shape[1] :], skip_special_tokens=True)

    return complete


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--url")
    parser.add_argument("--seconds", type=float, default=600)
    options = parser.parse_args()
    if options.url:
        model = openai_compatible(options.url, options.model)
    else:
        model = local_model(options.model, options.seconds)
    replies: list[str] = []

    def recorded(prompt: str) -> str:
        replies.append(model(prompt))
        return replies[-1]

    for name, case in CASES.items():
        replies.clear()
        with tempfile.TemporaryDirectory() as folder, VividMemory(folder, llm=recorded) as memory:
            try:
                outcome = "right" if case(memory) else "wrong"
            except LlmError as error:
                is_late = isinstance(error.__cause__, TimeoutError)
                outcome = "not measured: out of time" if is_late else f"refused ({error})"
        print(f"{name}: {outcome}\n    {replies!r}", flush=True)


if __name__ == "__main__":
    main()
