"""A Slack workspace's export: a folder to a channel, and a file to a day."""

import re
from collections.abc import Iterator
from pathlib import Path

from vividmemory.interchange.batch import ImportBatch
from vividmemory.interchange.json_file import records_of
from vividmemory.interchange.packing import Part, in_batches, or_problem
from vividmemory.interchange.row import Row
from vividmemory.interchange.sniff import SLACK_DAY, FileSample
from vividmemory.interchange.source import Member, Source, opened
from vividmemory.records.imports import ImportProblem

_USERS = re.compile(r"(org_)?users\.json")
_SAID_BY_A_PERSON = None, "thread_broadcast", "file_share", "me_message"
_MARKUP = re.compile(r"<((?:[@#!]|\w{2,9}:)[^<>|]+)(?:\|([^<>]*))?>")


def recognises(sample: FileSample) -> bool:
    is_message = any(sample.has_shape("type", "ts", "text", key) for key in ("user", "subtype"))
    return is_message and "role" not in sample.keys


def read(path: Path) -> Iterator[ImportBatch]:
    with opened(path) as source:
        days = source.needed(SLACK_DAY, "channel with a file for each day")
        yield from in_batches(path.name, _parts(source, days))
        yield ImportBatch(name=path.name, unplaced=source.unread([*days, *source.beside(_USERS)]))


def _parts(source: Source, days: list[Member]) -> Iterator[Part]:
    folder = source.path.resolve() if source.holds_files else source.path.resolve().parent
    users = [record for member in source.beside(_USERS) for record in member.records()]
    if not users and (above := folder.parent / "users.json").is_file():  # one channel or day
        users = list(records_of(above))
    yield from (user for _, user in users if isinstance(user, ImportProblem))
    names = {str(user.get("id")): _name(user) for _, user in users if isinstance(user, dict)}
    for day in days:
        is_as_exported = SLACK_DAY.fullmatch(day.path.name)
        channel = (day.path.parent.name or folder.name) if is_as_exported else day.path.stem
        for place, value in day.records():
            if isinstance(value, ImportProblem):
                yield value
            else:
                yield from or_problem(place, _message(value, channel, names))


def _name(user: object) -> str | None:
    fields = user if isinstance(user, dict) else {}
    name = fields.get("real_name") or _name_in_profile(fields) or fields.get("name")
    return name if isinstance(name, str) else None


def _name_in_profile(user: dict[str, object]) -> object:
    return profile.get("real_name") if isinstance(profile := user.get("profile"), dict) else None


def _message(value: object, channel: str, names: dict[str, str | None]) -> Iterator[Part]:
    row = Row(value)
    if (kind := row.text("subtype")) not in _SAID_BY_A_PERSON or row.get("bot_id"):
        yield f"{kind or 'bot_message':.40} event"
        return
    yield from ["attachment"] * len(row.values("files") + row.values("attachments"))
    user, at = row.needed_text("user").strip(), row.needed_time("ts")
    if not (name := names.get(user) or _name(row.get("user_profile"))):
        yield "speaker's name, for want of users.json"
    text = _plain(row.text("text") or "", names)
    said = {"id": at.isoformat(), "role": "user", "name": name or user, "content": text}
    yield said | {"at": at, "session": channel, "metadata": row.pick("thread_ts")}


def _plain(text: str, names: dict[str, str | None]) -> str:
    def shown(markup: re.Match[str]) -> str:
        target, label = markup.groups()
        if target[0] in "@#!":
            name = names.get(target[1:]) or label or target[1:]
            return ("#" if target[0] == "#" else "@") + name.removeprefix("@")
        return f"{label} ({target})" if label and label not in target else label or target

    return _MARKUP.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
