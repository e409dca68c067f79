"""A local page to see, explain and correct what is remembered. `vividmemory dashboard` runs it."""

from importlib.util import find_spec

from vividmemory import MissingExtraError

if not all(map(find_spec, ("starlette", "tomlkit", "uvicorn"))):
    raise MissingExtraError.for_extra("dashboard", "The dashboard")

from vividmemory_dashboard.server import serve
from vividmemory_dashboard.workbench import Opened, Setting

__all__ = ["Opened", "Setting", "serve"]
