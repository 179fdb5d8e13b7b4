"""Stands in for the built-in language model, behind the real queue."""

import re
import threading

from core.background import raise_if_stopped
from core.models.guided import Guided


class ScriptedModel:
    def __init__(self):
        self.reply = ""
        self.query = "NONE"
        self.formula = ""  # of a figure that the documents define
        self.form = ""  # the last that a query was held to
        self.json = lambda messages, schema: ""
        self.logit = lambda prompt: 8.0
        self.prompts = []
        self.may_write = threading.Event()
        self.may_write.set()

    def count(self, text):
        return len(text.split())

    def clip(self, text, tokens):
        return text[: 6 * tokens]

    def agreement(self, messages, lane=None):
        self.prompts.append(messages[-1]["content"])
        return self.logit(self.prompts[-1])

    def first_logits(self, messages, replies, lane=None):
        return [0.0 for _ in replies]

    def fill_in(self, messages, form, max_tokens, lane=None):
        """The real one can write nothing that the form forbids."""
        self.prompts.append(messages[-1]["content"])
        self.form = form
        return Guided(next((each for each in (self.query, self.formula) if re.fullmatch(form, each)), ""))

    def write_json(self, messages, schema, max_tokens):
        return self.json(messages, schema)

    def stream(self, messages, max_tokens, lane=None):
        self.prompts.append(prompt := messages[-1]["content"])
        while not self.may_write.wait(0.01):
            raise_if_stopped()
        yield from self.reply(prompt) if callable(self.reply) else self.reply
