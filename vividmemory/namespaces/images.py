"""`memory.images`: pictures, each attached to the memory that describes it."""

import hashlib
from dataclasses import replace
from typing import Unpack

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.details import checked
from vividmemory.errors import NotFoundError
from vividmemory.mechanisms.vividness import clarity, vividness
from vividmemory.records import Details, Image, Memory
from vividmemory.storage.write import Write
from vividmemory.write import images
from vividmemory.write.analyse import analyse_then_write
from vividmemory.write.encode import Encoding
from vividmemory.write.forget import release_picture
from vividmemory.write.images import Source, has_pillow, stored_form
from vividmemory.write.mood import MoodUpdate
from vividmemory.write.writer import draft

_MIN_IMPORTANCE = 8  # the least estimate: at 7 it would be faded a moment after it was stored


class Images:
    """Attaches pictures to memories. Without Pillow it warns, and stores only the description."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def remember(self, image: Source, description: str, **details: Unpack[Details]) -> Memory:
        """Store a description as a memory, with its picture attached.

        `image` is a JPEG, PNG, WebP, GIF, BMP or TIFF file, as bytes or a path. It is stored as
        WebP of at most 2,048 pixels a side, without its EXIF data.
        """
        note, data = (
            draft(self._access, description, checked(self._access, details)),
            stored_form(image),
        )
        with analyse_then_write(self._access, [note]) as (write, (analysed,)):
            memory = Encoding(self._access, write).add(analysed)
            if data and not memory.is_importance_given:
                memory = replace(memory, importance=max(memory.importance, _MIN_IMPORTANCE))
            return self._attach(write, memory, data)

    def attach(self, memory_id: str, image: Source) -> Memory:
        """Give a memory a picture, in place of any that it has."""
        data = stored_form(image)
        with self._access.writing() as write:
            return self._attach(write, self._access.find(write.replica, memory_id), data)

    def get(self, memory_id: str, *, original: bool = False) -> Image:
        """Return a memory's picture, as clear as the memory is vivid. `original` skips fading."""
        access, rules = self._access, self._access.config.imagery
        validate.flag(original, "original")
        with access.reading() as replica:
            memory = access.find(replica, memory_id)
            vivid = vividness(memory, replica.strengths[memory.id], access.now(), access.config)
        data = access.store.picture(access.owner, memory.image) if memory.image else None
        if data is None:
            raise NotFoundError(
                f"The memory {memory_id} has no image. See its `image` field first."
            )
        level = "vivid" if original else clarity(vivid, rules)
        if level == "faded" and has_pillow():
            return Image(memory.content, level, images.as_webp(data, rules.faded_quality))
        return (
            Image(memory.content, "vivid", data) if level == "vivid" else _description_only(memory)
        )

    def forget(self, memory_id: str) -> Memory:
        """Remove the picture for good, and keep the memory."""
        with self._access.writing() as write:
            memory = self._access.find(write.replica, memory_id)
            release_picture(write, memory)
            write.amend(replace(memory, image=None))
            return write.memory(memory_id)

    def _attach(self, write: Write, memory: Memory, data: bytes | None) -> Memory:
        if data is None or (sha256 := hashlib.sha256(data).hexdigest()) == memory.image:
            return memory
        release_picture(write, memory)
        write.add_picture(sha256, data)
        write.amend(replace(memory, image=sha256, merged_into=None))
        MoodUpdate(self._access, write, self._access.now()).audit(
            "image", "stored an image", memory
        )
        return write.memory(memory.id)


def _description_only(memory: Memory) -> Image:
    return Image(memory.content, "description", None)
