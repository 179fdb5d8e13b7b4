"""Questions, their labels, and drafts of new ones."""
