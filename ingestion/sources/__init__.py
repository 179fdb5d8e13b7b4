"""Where documents come from. Each source tells the one job what to read and what to forget."""
