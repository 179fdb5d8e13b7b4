"""The catalog, the indexes, uploads and backups. All SQL is here."""
