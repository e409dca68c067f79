"""Record the public API in api/: `make record-api`."""

import argparse
import json
import sys
from pathlib import Path

from tests.compatibility import interfaces, python_api
from tests.compatibility.changes import compare

FOLDER = Path(__file__).parent / "api"
SURFACES = {
    "python": python_api.public_modules,
    "settings": python_api.settings,
    "stored_records": python_api.stored_records,
    "command_line": interfaces.command_line,
    "tools": interfaces.tools,
    "routes": interfaces.routes,
}
_BREAKS = (
    "These changes can break programs or stores. If a released manual shows it, break it only "
    "where users gain, and give the upgrade step in CHANGELOG.md. What a release stored needs a "
    "migration. Anything else may change. Then: make record-api ARGS=--allow-breaks"
)
_ADDITIONS = "These additions are not recorded. Make them private, or run: make record-api docs"


def complaint(recorded, found):
    """Empty if the two agree."""
    return _report(*compare(recorded, found))


def _report(breaks, additions=()):
    sections = (_BREAKS, breaks), (_ADDITIONS, additions)
    return "\n".join("\n  ".join([advice, *changes]) for advice, changes in sections if changes)


def read(surface, folder=FOLDER):
    return json.loads((folder / f"{surface}.json").read_text("utf-8"))


def write(surface, description, folder=FOLDER):
    """One name to a line, so that a diff reads as a list of changes."""
    lines = (
        f"  {json.dumps(name)}: {json.dumps(traits, ensure_ascii=False)}"
        for name, traits in sorted(description.items())
    )
    (folder / f"{surface}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def main(arguments=None, surfaces=SURFACES, folder=FOLDER):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--allow-breaks", action="store_true", help="Record breaking changes too.")
    allows_breaks = parser.parse_args(arguments).allow_breaks
    found = {surface: dict(describe()) for surface, describe in surfaces.items()}
    changes = [compare(read(surface, folder), found[surface]) for surface in found]
    breaks = [line for one in changes for line in one.breaks]
    if breaks and not allows_breaks:
        sys.exit(f"Nothing was recorded. {_report(breaks)}")
    for surface, description in found.items():
        write(surface, description, folder)
    for line in breaks:
        print(f"Broken: {line}")
    print(f"Breaks: {len(breaks)}. Additions: {sum(len(one.additions) for one in changes)}.")


if __name__ == "__main__":
    main()
