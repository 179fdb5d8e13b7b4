"""Questions about whole tables: a model fills in a plan, code checks it, and SQLite runs it."""
