"""One small class for each namespace, and the only code that writes."""
