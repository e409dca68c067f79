"""The journal, which is the record, and the in-memory views that are rebuilt from it."""
