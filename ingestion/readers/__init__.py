"""One small reader a format. Each turns a file's bytes into blocks."""
