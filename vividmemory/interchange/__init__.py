"""Reading other programs' files. Nothing here touches a store."""

from vividmemory.interchange.messages import read_messages

__all__ = ["read_messages"]
