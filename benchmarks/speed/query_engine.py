"""LlamaIndex's query engine with its own prompt, in the peers' environment. A line in asks, and a line out answers."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from llama_index.llms.openai_like import OpenAILike

from benchmarks.speed.with_llamaindex import Trial

_PASSAGES = 5  # the most that Quoth reads

if __name__ == "__main__":
    rows, vectors = json.loads(sys.stdin.readline())
    llm = OpenAILike(
        model=os.environ["PEER_MODEL"],
        api_base=os.environ["PEER_URL"],
        api_key="none",
        is_chat_model=True,
        context_window=4096,
        temperature=0,
        timeout=600,
    )
    with tempfile.TemporaryDirectory() as folder:
        (trial := Trial(Path(folder))).fill(rows, np.array(vectors))
        trial.search("a first search, which is not timed")
        hybrid = {"vector_store_query_mode": "hybrid", "similarity_top_k": _PASSAGES, "sparse_top_k": _PASSAGES}
        engine = trial.index.as_query_engine(llm, streaming=True, **hybrid)
        print(flush=True)
        for line in sys.stdin:
            began = time.perf_counter()
            pieces = [(time.perf_counter() - began, each) for each in engine.query(json.loads(line)).response_gen]  # type: ignore[union-attr]
            first = next(moment for moment, piece in pieces if piece)
            print(json.dumps([first, pieces[-1][0], "".join(piece for _, piece in pieces)]), flush=True)
