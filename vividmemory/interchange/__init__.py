"""Reading other programs' files. Nothing here touches a store."""
