"""The context block: choose, pack, render."""
