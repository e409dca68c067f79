"""A local page to see, explain and correct what is remembered.

`vividmemory dashboard` runs it. That command and its routes are public, and no name in here is.
"""

from importlib.util import find_spec

from vividmemory import MissingExtraError

if not all(map(find_spec, ("starlette", "tomlkit", "uvicorn"))):
    raise MissingExtraError.for_extra("dashboard", "The dashboard")
