"""Any order of additions, edits, renames, deletions and restarts must leave what a plain model predicts."""

import itertools

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from benchmarks.snapshot import snapshot
from tests.support.files import write

WORDS = ["pump", "valve", "relay", "gasket"]
names = st.sampled_from(["a.txt", "b.md", "sub/a.txt", "sub/deep/c.txt"])
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)


def test_a_collection_follows_its_folder(open_quoth, tmp_path):
    runs = itertools.count()

    class Folder(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.place = tmp_path / str(next(runs))
            self.files = {"keep.txt": "always here"}
            self.docs = write(self.place / "docs", self.files)
            self.quoth = open_quoth(home=self.place / "home")
            self.indexed = {}
            self.sync()

        @rule(name=names, text=texts)
        def add_or_edit(self, name, text):
            write(self.docs, {name: text})
            self.files[name] = text

        @precondition(lambda self: len(self.files) > 1)
        @rule(data=st.data(), new=st.none() | names)
        def delete_or_rename(self, data, new):
            old = data.draw(st.sampled_from(sorted(self.files.keys() - {"keep.txt"})))
            (self.docs / old).unlink()
            text = self.files.pop(old)
            if new:
                self.add_or_edit(new, text)

        @precondition(lambda self: self.files != self.indexed)
        @rule()
        def sync(self):
            report = self.quoth.ingest(self.docs)
            assert report.added == len(self.files.keys() - self.indexed.keys())
            assert report.removed == len(self.indexed.keys() - self.files.keys())
            self.indexed = dict(self.files)

        @rule()
        def reopen(self):
            self.quoth.close()
            self.quoth = open_quoth(home=self.place / "home")

        @invariant()
        def the_index_is_the_model(self):
            held = {source: text for source, _, text, _, dense in snapshot(self.quoth) if dense}
            assert held == {f"docs/{name}": text for name, text in self.indexed.items()}
            for word in WORDS:
                hits = self.quoth.search(word, mode="keyword").hits
                assert {hit.passage.text for hit in hits} == {text for text in held.values() if word in text}

        def teardown(self):
            self.sync()
            self.the_index_is_the_model()
            self.quoth.close()

    quick = settings(derandomize=True, max_examples=6, stateful_step_count=20, deadline=None, database=None)
    run_state_machine_as_test(Folder, settings=quick)
