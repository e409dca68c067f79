"""Finding memories: candidates, then signals, then a rank."""
