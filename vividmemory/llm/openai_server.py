"""A model behind a server that speaks OpenAI's chat completions, through the `openai` package."""

import re
from importlib.util import find_spec
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from vividmemory.config import check_llm_url
from vividmemory.errors import InvalidInputError, LlmError, MissingExtraError
from vividmemory.llm.models import Llm
from vividmemory.llm.replies import check_finished
from vividmemory.text.messages import message_text

_REMEDIES = {
    **dict.fromkeys((400, 413), "If the prompt is too long, lower llm.context_tokens."),
    **dict.fromkeys((401, 403), "Check its key."),
    **dict.fromkeys((408, 429, 500, 502, 503, 504), "Try again later."),
}


def openai_compatible(
    url: str, model: str, api_key: str | None = None, timeout: float = 120
) -> Llm:
    """Return a model served at `url`, such as http://localhost:11434/v1. It is sent memories."""
    check_llm_url(str(url))
    if not model:
        raise InvalidInputError("Give the name of the LLM's model as well as its base URL.")
    if api_key and not (api_key.isascii() and api_key.isprintable()):  # the client would quote it
        raise InvalidInputError("The LLM's key has a line break or the like. Copy it again.")
    if find_spec("openai") is None:  # importing it takes a second, which only a question should pay
        raise MissingExtraError.for_extra("openai", "An OpenAI-compatible server")
    return _Server(url, model, api_key or "", timeout)


class _Server:
    def __init__(self, url: str, model: str, key: str, timeout: float) -> None:
        self._url, self._model, self._key, self._timeout = url, model, key, timeout
        self._sampling: dict[str, Any] = {"temperature": 0}

    def __call__(self, prompt: str) -> str:
        import openai

        sampling = self._sampling
        try:
            choice = self._complete(prompt, sampling)["choices"][0]
            check_finished(choice)
            text = message_text(choice["message"].get("content"))
        except openai.APIStatusError as error:
            said = self._without_key(error.response.text)
            if sampling and error.status_code in (400, 422) and "temperature" in said:
                self._sampling = {}  # a reasoning model takes only its default
                return self(prompt)
            remedy = _REMEDIES.get(error.status_code, "Check its URL and model.")
            raise LlmError(f"The LLM's server said {error.status_code}: {said} {remedy}") from None
        except openai.APITimeoutError:
            raise LlmError(
                f"The LLM's server did not answer in {self._timeout:g} seconds. Raise its timeout."
            ) from None
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise LlmError(
                f"No chat completion came from the LLM's URL ({error.__cause__ or error!r:.200}). "
                "Check it."
            ) from error
        if not text.strip():
            raise LlmError("The LLM's server sent a completion with no text. Try another model.")
        return text

    def _complete(self, prompt: str, sampling: dict[str, Any]) -> Any:
        from openai import DefaultHttpxClient, Omit, OpenAI

        url = urlsplit(self._url)
        query, path = dict(parse_qsl(url.query)), url.path.rstrip("/")
        # The package would fill these from the environment, where they are meant for OpenAI.
        headers: dict[str, str | Omit] = {
            "Authorization": f"Bearer {self._key}" if self._key else Omit(),
            "OpenAI-Organization": Omit(),
            "OpenAI-Project": Omit(),
        }
        if self._key and "api-version" in query:  # Azure
            headers["api-key"] = self._key
        # A client for each question leaves no socket open, to leak or to be shared by a fork.
        with OpenAI(
            base_url=f"{url.scheme}://{url.netloc}{path.removesuffix('/chat/completions')}",
            api_key="unused",
            default_query=query,
            timeout=self._timeout,
            http_client=DefaultHttpxClient(follow_redirects=False),
        ) as client:
            answer = client.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt}],
                extra_headers=headers,
                **sampling,
            ).http_response
        if "error" in (body := answer.json()) and not body.get("choices"):  # as gateways do
            raise LlmError(f"The LLM's server said: {self._without_key(answer.text)} Try again.")
        return body

    def _without_key(self, said: str) -> str:
        if self._key:  # as a whole word, since a local server's may be "x"
            said = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", "[key]", said)
        return " ".join(said.split())[:400]
