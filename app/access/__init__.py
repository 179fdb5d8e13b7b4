"""Who gets through to the API and the pages."""
