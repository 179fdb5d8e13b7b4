"""Gives each sentence that an LLM writes its evidence and its verdict."""
