"""`vividmemory mcp`: the server, and what a client needs in order to use it."""

import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vividmemory_cli import output
from vividmemory_cli.opening import as_flags, open_memory, store_flag
from vividmemory_cli.settings import SECRETS, Settings, variable

if TYPE_CHECKING:
    from starlette.applications import Starlette

TOKEN_VARIABLE = "VIVIDMEMORY_MCP_TOKEN"  # never an option: other users can read a command line
_LOOPBACK = "127.0.0.1"
_FLAGS = "store", "user", "workspace", "embedder", "timezone"
_NEVER_SHOWN = *SECRETS, "llm_url", "chroma", "chroma.headers"  # a URL may hold a password


def serve(
    settings: Settings,
    tools: Annotated[
        list[str] | None,
        Option(metavar="GROUPS", help="Add groups of tools, such as goals,pins, or all."),
    ] = None,
    read_only: Annotated[bool, Option("--read-only", help="Offer only tools that read.")] = False,
    session: Annotated[
        str | None, Option(metavar="ID", help="Work in this session, and see what is scoped to it.")
    ] = None,
    http: Annotated[
        bool,
        Option("--http", help=f"Serve HTTP on {_LOOPBACK}, with the token in {TOKEN_VARIABLE}."),
    ] = False,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="With --http. 0 takes any free port.")
    ] = 8765,
    print_config: Annotated[
        bool, Option("--print-config", help="Print a client's configuration for these options.")
    ] = False,
    print_skill: Annotated[
        bool, Option("--print-skill", help="Print the SKILL.md on when to store and recall.")
    ] = False,
) -> None:
    """Serve one user's memory to MCP clients, over stdio or HTTP."""
    from vividmemory import InvalidInputError
    from vividmemory.tools import choose_tools
    from vividmemory_mcp import create_server, http_app, serve_stdio, skill

    groups = [name.strip() for names in tools or () for name in names.split(",")]
    choose_tools(groups)  # a mistake must not reach a configuration, nor make a store
    if print_skill:
        output.show(skill(read_only=read_only).rstrip())
    elif print_config and http:
        if port == 0:
            raise InvalidInputError("A configuration needs a fixed port. Pass one with --port.")
        bearer = {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}
        _show_config({"type": "http", "url": _url(port), "headers": bearer})
    elif print_config:
        flags = as_flags(settings, session=session, tools=",".join(groups))
        _show_config(_launch(settings, [*flags, *(["--read-only"] if read_only else [])]))
    elif http and not os.environ.get(TOKEN_VARIABLE):
        raise InvalidInputError(
            f"--http needs a token in {TOKEN_VARIABLE}. Make one with: "
            'python -c "import secrets; print(secrets.token_urlsafe())"'
        )
    else:
        with open_memory(settings, create=not read_only, with_llm=True) as memory:
            server = create_server(
                memory.scoped(session=session), groups=groups, read_only=read_only
            )
            if http:
                _serve_http(http_app(server, os.environ[TOKEN_VARIABLE]), port)
            else:
                serve_stdio(server)


def _launch(settings: Settings, flags: list[str]) -> dict[str, Any]:
    """A client starts the server in a folder of its own, and without the shell's variables."""
    inherited = {
        variable(name): name in _NEVER_SHOWN
        for name, source in settings.sources.items()
        if source == "environment" and name not in _FLAGS
    }
    if not store_flag(settings.store) and settings.sources["store"] != "file":
        inherited[variable("store")] = True
    values = {
        name: f"${{{name}}}" if hide else os.environ[name] for name, hide in inherited.items()
    }
    env = {"env": values} if values else {}
    return {"command": sys.executable, "args": ["-m", "vividmemory_cli", "mcp", *flags], **env}


def _show_config(server: dict[str, Any]) -> None:
    output.show_json({"mcpServers": {"vividmemory": server}})


def _url(port: int) -> str:
    return f"http://{_LOOPBACK}:{port}/mcp"


def _serve_http(app: "Starlette", port: int) -> None:
    import socket

    import uvicorn

    from vividmemory import VividMemoryError

    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise VividMemoryError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from error
    with listener:
        output.tell(f"Serving MCP at {_url(listener.getsockname()[1])}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
