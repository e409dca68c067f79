"""Encoders: whatever turns text into vectors."""
