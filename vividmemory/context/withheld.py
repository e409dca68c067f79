"""Telling the model that a request to forget was carried out, so that it can answer truthfully."""

import re
from datetime import timedelta

from vividmemory.access.access import Access
from vividmemory.context.pack import Line, Section
from vividmemory.records.forgetting import Withholding
from vividmemory.storage.replica.replica import Replica

_IN_ITS_SESSION, _WITHOUT_A_SESSION = timedelta(hours=12), timedelta(minutes=10)
_MOST = 3
# Never by the subject: "am I pregnant?" must not be answered with "you asked me to forget that".
_ASKS_ABOUT_IT = re.compile(
    r"(?i)\b(?:you|u)\b[^.?!]{0,20}\b(?:forg[eo]t|delete|erase)|off the record|忘[掉记]"
).search
_WHAT = {
    "last": "what they had just said",
    "subject": "what they had said about one subject",
    "this": "what they said in that message",
    "next": "what they would say next",
    "conversation": "that conversation",
    "everything": "all that they had said",
}


def notices(access: Access, replica: Replica, query: str, asker: str | None) -> list[Line]:
    """Return a line for each request of this conversation, or of any if the query asks."""
    if not replica.items.of(Withholding):
        return []
    now, asks = access.now(), _ASKS_ABOUT_IT(query)
    lately = _WITHOUT_A_SESSION if access.session is None else _IN_ITS_SESSION

    def is_told(one: Withholding) -> bool:
        request = replica.memories.get(one.request)
        is_here = one.session == access.session and now - one.at <= lately
        is_now = request is not None and request.content == query
        return one.speaker in (asker, None) and bool(is_here or is_now or asks)

    told = list(filter(is_told, access.items(replica, Withholding)))[-_MOST:]
    return [
        Line(
            Section.FORGOTTEN,
            _worded(access, one),
            place=one.at.timestamp(),
            cites=(one,),
            reason="notice",
        )
        for one in reversed(told)
    ]


def _worded(access: Access, one: Withholding) -> str:
    asked = f"{access.local(one.at):%Y-%m-%d %H:%M} The user asked to forget {_WHAT[one.reach]}."
    if one.reach in ("last", "subject") and not one.found:
        return f"{asked} Nothing of theirs was found for it."
    if one.erases:
        return f"{asked} It is erased from memory."
    return f"{asked} It will not be recalled again, though the application still holds it."
