"""Questions about whole tables: a person or a model writes a query, DuckDB runs it, and a check reports on it."""
