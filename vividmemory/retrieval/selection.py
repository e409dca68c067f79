"""Which rows a read may see."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from vividmemory.storage.column import Mask
from vividmemory.storage.view import UserView


@dataclass(frozen=True, slots=True)
class Selection:
    """Checked filters. Times are POSIX timestamps, and both ends are included."""

    workspace: str | None = None
    since: float | None = None
    until: float | None = None
    kinds: Collection[str] | None = None
    roles: Collection[str] | None = None
    sessions: Collection[str] | None = None
    metadata: Mapping[str, Any] | None = None
    unwanted_texts: Collection[str] = ()

    def mask(self, view: UserView) -> Mask:
        passages = view.passages
        mask: Mask = passages.alive.values.copy()
        if len(passages.workspace.codes) > 1:
            mask &= passages.workspace.among({None, self.workspace})
        if self.since is not None:
            mask &= passages.at.values >= self.since
        if self.until is not None:
            mask &= passages.at.values <= self.until
        for labels, wanted in (
            (passages.kind, self.kinds),
            (passages.role, self.roles),
            (passages.session, self.sessions),
        ):
            if wanted is not None:
                mask &= labels.among(wanted)
        if self.metadata:
            for row in mask.nonzero()[0].tolist():
                mask[row] = self.metadata.items() <= view.memory_at(row).metadata.items()
        for text in self.unwanted_texts:
            for id in view.ids_by_content.get(text, ()):
                mask[view.rows[id].start : view.rows[id].stop] = False
        return mask
