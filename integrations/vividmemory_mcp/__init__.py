"""vividmemory as an MCP server. `vividmemory mcp` runs it."""

from importlib.util import find_spec

from vividmemory import MissingExtraError

if find_spec("mcp") is None:
    raise MissingExtraError.for_extra("mcp", "The MCP server")

from vividmemory_mcp.guidance import skill
from vividmemory_mcp.server import create_server
from vividmemory_mcp.transports import http_app, serve_stdio

__all__ = ["create_server", "http_app", "serve_stdio", "skill"]
