"""What memory does at each step of one run."""

import asyncio
import inspect
import uuid
from typing import Any

from agents import RunConfig, RunHooks
from agents.handoffs import get_conversation_history_wrappers
from agents.lifecycle import RunHooksBase
from agents.result import RunResultBase
from agents.run import CallModelData, ModelInputData

from vividmemory import ContextBlock
from vividmemory.adapting import Run, message_text

_HOOKS = [name for name in dir(RunHooksBase) if name.startswith("on_")]
_IS_SUMMARY = "vividmemory_is_summary"


class Steps(RunHooks[Any]):
    """A run's input filter and hooks. Each calls the application's own first."""

    def __init__(self, run: Run, config: RunConfig, hooks: RunHooks[Any] | None) -> None:
        self.run, self._config, self._hooks = run, config, hooks or RunHooks()
        self._sent: list[Any] = []
        self._reply: list[Any] = []
        self._running_tools, self._is_vetted = 0, False
        for name in _HOOKS:
            if name not in vars(Steps):
                setattr(self, name, getattr(self._hooks, name))

    async def prepare(self, data: CallModelData[Any]) -> ModelInputData:
        """Return the model's input, with what it should remember."""
        own = self._config.call_model_input_filter
        given = own(data) if own else data.model_data
        given = await given if inspect.isawaitable(given) else given
        items = list(map(_as_said, given.input))
        frame = given.instructions, [tool.name for tool in data.agent.tools]
        if self._running_tools:  # an agent that serves as a tool inherits the filter
            request = await self.run.arequest_for_subagent(items, frame=frame)
            items, blocks = request.messages, request.system
        else:
            # Input guardrails may still be running during the first step, and its tools.
            guardrails = [*data.agent.input_guardrails, *(self._config.input_guardrails or ())]
            self._is_vetted = bool(self._sent) or not any(one.run_in_parallel for one in guardrails)
            items, blocks = await asyncio.to_thread(self._step, items, frame)
        instructions = "\n\n".join(filter(None, [given.instructions, blocks])) or None
        return ModelInputData(list(map(_as_given, items)), instructions)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        await self._hooks.on_llm_end(context, agent, response)
        self._reply, self._running_tools = response.to_input_items(), 0

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        await self._hooks.on_tool_start(context, agent, tool)
        self._running_tools += 1
        # The user saw the words beside the call, even if the tool raises.
        if self._running_tools == 1 and self._is_vetted:
            await asyncio.to_thread(self._store)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        self._running_tools -= 1
        await self._hooks.on_tool_end(context, agent, tool, result)

    def end(self, result: RunResultBase) -> None:
        """Store the answer, which has passed its guardrails. A cancelled stream has none."""
        if result.final_output is not None:
            self._finish()
        elif getattr(result, "interruptions", None):
            self._store()

    def _step(self, items: list[Any], frame: object) -> tuple[list[Any], str]:
        """Return the items to send, and what to add to the instructions."""
        self._sent, self._reply = items, []
        request = self.run.request(items, frame=frame, is_vetted=self._is_vetted)
        return request.messages, request.system

    def _store(self) -> None:
        self.run.store([*self._sent, *self._reply])

    def _finish(self) -> None:
        self.run.finish([*self._sent, *self._reply])


class ServerSteps(Steps):
    """For a conversation that OpenAI keeps, in which a step sends only what is new.

    The block goes into the instructions, since an item could never be taken back from there.
    """

    _block = ContextBlock()

    def __init__(self, run: Run, config: RunConfig, hooks: RunHooks[Any] | None) -> None:
        super().__init__(run, config, hooks)
        self._id = uuid.uuid4().hex

    def _step(self, items: list[Any], frame: object) -> tuple[list[Any], str]:
        self._sent, self._reply = [*self._sent, *self._reply, *items], []
        if self._is_vetted:
            self._store()
        if asked := [message_text(one["content"]) for one in items if one.get("role") == "user"]:
            self._block = self.run.bridge.prefetch(
                self.run.memory, asked[-1], history=self._sent[:-1]
            )
        return items, self._block.text

    def _store(self) -> None:
        items = enumerate([*self._sent, *self._reply])  # with an id, each is stored only once
        self.run.bridge.store(
            self.run.memory, [{**one, "id": f"{self._id}-{n}"} for n, one in items]
        )

    def _finish(self) -> None:
        self._store()
        self.run.bridge.reinforce(self.run.memory, [one.id for one in self._block.memories])


def _as_said(item: Any) -> Any:
    """A handoff may fold the history into a summary, which poses as the assistant's answer."""
    content = item.get("content") if item.get("role") == "assistant" else None
    if isinstance(content, str) and get_conversation_history_wrappers()[0] in content:
        return {**item, "role": "system", _IS_SUMMARY: True}
    return item


def _as_given(item: Any) -> Any:
    if _IS_SUMMARY not in item:
        return item
    return {key: value for key, value in item.items() if key != _IS_SUMMARY} | {"role": "assistant"}
