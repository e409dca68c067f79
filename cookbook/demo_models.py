"""The demo's chat model. Both frameworks share it, so a provider needs only one package."""

import sys
from collections.abc import Sequence
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel, SimpleChatModel
from langchain_core.messages import BaseMessage
from llama_index.core.llms import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    CompletionResponseGen,
    CustomLLM,
    LLMMetadata,
)


class Witness(BaseCallbackHandler):
    """Sits on the model, so what the demo prints is what the model really got."""

    last_message = ""
    failure: BaseException | None = None

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], **_: Any
    ) -> None:
        self.last_message = messages[0][-1].text

    def on_llm_error(self, error: BaseException, **_: Any) -> None:
        self.failure = error


class StandIn(SimpleChatModel):
    @property
    def _llm_type(self) -> str:
        return "stand-in"

    def _call(self, messages: list[BaseMessage], *_: Any, **__: Any) -> str:
        return "(A real model would answer here.)" if messages[-1].text.endswith("?") else "OK."


class ForLlamaIndex(CustomLLM):
    """A LangChain chat model as a LlamaIndex LLM. Your own program would use a native one."""

    model: BaseChatModel

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(is_chat_model=True)

    def chat(self, messages: Sequence[ChatMessage], **_: Any) -> ChatResponse:
        reply = self.model.invoke([(m.role.value, m.content or "") for m in messages])
        return ChatResponse(message=ChatMessage(role="assistant", content=reply.text))

    def complete(self, prompt: str, formatted: bool = False, **_: Any) -> CompletionResponse:
        return CompletionResponse(text=self.model.invoke(prompt).text)

    def stream_complete(
        self, prompt: str, formatted: bool = False, **_: Any
    ) -> CompletionResponseGen:
        text = self.complete(prompt).text
        yield CompletionResponse(text=text, delta=text)


def chat_model(name: str | None, witness: Witness) -> BaseChatModel:
    """The named model, or the stand-in. Exits with advice if it cannot be set up."""
    if name is None:
        return StandIn(callbacks=[witness])
    provider, model = name.split(":", 1)
    try:
        return init_chat_model(model, model_provider=provider, callbacks=[witness])
    except ImportError as error:
        sys.exit(f"Error: {error}\nThe demo's own pip is: {sys.executable} -m pip")
    except Exception as error:  # noqa: BLE001 - each provider has error classes of its own
        sys.exit(
            f"Error: Cannot set up {name}: {error}\n"
            "Check the provider's name, and that its key is in the environment."
        )
