"""Print a pin for the lowest version of each framework that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

FRAMEWORKS = (
    "langchain",
    "langchain-classic",
    "llama-index-core",
    "mcp",
    "openai-agents",
    "pydantic-ai-slim",
    "starlette",
)

extras = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"][
    "optional-dependencies"
]
requirements = "\n".join(requirement for extra in extras.values() for requirement in extra)
lowest = dict(re.findall(r"^([\w-]+)>=([\d.]+)", requirements, re.MULTILINE))
print(*(f"{name}=={lowest[name]}" for name in FRAMEWORKS), sep="\n")
