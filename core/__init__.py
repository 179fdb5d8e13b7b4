"""Settings, data types, errors, text analysis, models and storage."""
