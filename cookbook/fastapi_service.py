"""A support service in FastAPI. Each customer has a memory, and all share one handbook."""

import secrets
from tempfile import TemporaryDirectory
from typing import Annotated

import models
import uvicorn
from fastapi import Depends, FastAPI, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.testclient import TestClient
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel, Field

from vividmemory import VividMemory
from vividmemory_langchain import MemoryMiddleware


class Message(BaseModel):
    text: str = Field(min_length=1, max_length=4000)


def create_app(memory: VividMemory, model: BaseChatModel, users: dict[str, str]) -> FastAPI:
    """One store and one agent serve everybody. `users` maps each token to its user."""
    app = FastAPI()
    agent = create_agent(model, middleware=[MemoryMiddleware(memory, shared=["handbook"])])

    def sign_in(bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> str:
        # Take the user from your own sign-in, and never from the request's body.
        if bearer.credentials not in users:
            raise HTTPException(401, "Unknown token")
        return users[bearer.credentials]

    @app.post("/chat")
    async def chat(message: Message, user: Annotated[str, Depends(sign_in)]) -> str:
        state = await agent.ainvoke({"messages": message.text}, {"configurable": {"user_id": user}})
        return state["messages"][-1].text

    @app.get("/memories")
    async def list_memories(user: Annotated[str, Depends(sign_in)]) -> list[str]:
        return [found.content for found in await memory.scoped(user=user).alist()]

    @app.delete("/memories", status_code=204)
    async def erase(user: Annotated[str, Depends(sign_in)]) -> None:
        await memory.scoped(user=user).aerase()

    return app


def play(app: FastAPI, tokens: dict[str, str]) -> None:
    headers = {user: {"Authorization": f"Bearer {token}"} for user, token in tokens.items()}
    with TestClient(app) as client:

        def say(user: str, text: str) -> None:
            response = client.post("/chat", json={"text": text}, headers=headers[user])
            print(f"{user}: {text}\n  model: {response.raise_for_status().json()}")

        say("ana", "My order number is 4417.")
        say("ben", "My order number is 9052.")
        say("ana", "What was my order number?")
        say("ben", "What was my order number?")
        say("ben", "How long do refunds take?")
        client.delete("/memories", headers=headers["ana"]).raise_for_status()
        print("Ana's memory is erased:", client.get("/memories", headers=headers["ana"]).json())


if __name__ == "__main__":
    parser = models.command_line(__doc__)
    parser.add_argument("--port", type=int, help="serve on 127.0.0.1, in place of playing a scene")
    arguments = parser.parse_args()
    model = models.langchain_model(arguments.model)
    tokens = {user: secrets.token_urlsafe() for user in ("ana", "ben")}

    with TemporaryDirectory() as folder, VividMemory(folder) as memory:
        memory.space("handbook").remember("Refunds take 14 days.")
        app = create_app(memory, model, {token: user for user, token in tokens.items()})
        if arguments.port is None:
            play(app, tokens)
        else:
            print(f"Try http://127.0.0.1:{arguments.port}/docs with a token: {tokens}", flush=True)
            uvicorn.run(app, port=arguments.port)
