"""The demo's two frameworks share one chat model, so a provider needs only one package."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from llama_index.core.llms import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    CompletionResponseGen,
    CustomLLM,
    LLMMetadata,
)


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
