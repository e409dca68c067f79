"""Telling growth from breakage, between two descriptions of an API.

A description maps each name to its traits, which are short phrases. A parameter's name is its
owner's, a space, and its own. A program may rely on any trait but "required", which it must meet.
"""

from typing import NamedTuple

REQUIRED = "required"


class Changes(NamedTuple):
    breaks: list[str]
    additions: list[str]


def compare(recorded, found):
    breaks = [f"{name} was removed or renamed" for name in _outermost(recorded, found)]
    additions = []
    for name in _outermost(found, recorded):
        if REQUIRED in found[name] and name.rpartition(" ")[0] in recorded:
            breaks.append(f"{name} is new, and required")
        else:
            additions.append(f"{name} is new")
    for name in sorted(recorded.keys() & found.keys()):
        before, now = set(recorded[name]), set(found[name])
        lost, gained = before - now, now - before
        change = f"{name} lost [{_listed(lost)}] and gained [{_listed(gained)}]"
        if lost - {REQUIRED} or REQUIRED in gained:
            breaks.append(change)
        elif lost or gained:
            additions.append(change)
    return Changes(breaks, additions)


def _outermost(these, others):
    """The names that only `these` have, without the parameters of those."""
    only = these.keys() - others.keys()
    return sorted(name for name in only if name.rpartition(" ")[0] not in only)


def _listed(traits):
    return ", ".join(sorted(traits))
