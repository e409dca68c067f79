"""Reading text: terms, dates, secrets, tokens and chat messages."""
