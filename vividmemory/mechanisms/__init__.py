"""How memory behaves: pure functions of records, parameters and the time."""
