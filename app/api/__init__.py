"""The HTTP API, which shares the chat's port."""
