"""The rule of every sync, over any order of edits, deletions and outages: only proof removes or replaces text."""

import itertools
import shutil

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from tests.support.files import stale, sync_errors, texts, write
from tests.support.site import Answer

ALWAYS = {"first.txt": "alpha stays", "second.txt": "omega remains"}
names = st.sampled_from(["a.txt", "b.txt", "sub/a.txt", "sub/deep/c.txt"])


class Folder:
    """An outage puts something else in its place."""

    outages = (
        None,
        b"",
        {},
        {"Thumbs.db": "x", "desktop.ini": "[a]"},
        {"lost+found/a.txt": "x"},
        {"README.txt": "Down."},
    )

    def __init__(self, place, web):
        self.path, self.away = place / "docs", place / "away"
        self.target = self.path

    def show(self, files):
        if self.away.exists():
            self._clear()
            self.away.rename(self.path)
        for path in [path for path in self.path.rglob("*.txt") if str(path.relative_to(self.path)) not in files]:
            path.unlink()
        write(self.path, files)

    def fail(self, outage, files):
        self._clear() if self.away.exists() else self.path.rename(self.away)
        if isinstance(outage, dict):
            self.path.mkdir()
            write(self.path, outage)
        elif outage is not None:
            self.path.write_bytes(outage)

    def _clear(self):
        shutil.rmtree(self.path) if self.path.is_dir() else self.path.unlink(missing_ok=True)


class Store(Folder):
    def __init__(self, place, web):
        super().__init__(place, web)
        self.target = f"file://{self.path}"


class Site:
    """An outage is what every page answers, or else the sitemap."""

    outages = (
        *(404, 403, 503, Answer(), "<p>Back soon.</p>", Answer(body=b"<p>Back soon.</p>")),
        *(("redirect", to) for to in ("/login", "/notice", "/nowhere", "/private")),
        Answer(301, headers={"Location": "/notice"}),
        *({"/map": page} for page in (500, "<urlset/>", "<p>Back soon.</p>")),
    )

    def __init__(self, place, web):
        self.web, self.target = web, f"{web.url}/map"

    def show(self, files):
        self.web.pages = {f"/docs/{name}": text for name, text in files.items()}
        self.web.pages["/map"] = self.web.sitemap(*self.web.pages)
        self.web.pages |= {
            "/login": "Please sign in",
            "/notice": "Sorry",
            "/robots.txt": "User-agent: *\nDisallow: /private",
        }

    def fail(self, outage, files):
        self.show(files)
        self.web.pages |= outage if isinstance(outage, dict) else {f"/docs/{name}": outage for name in files}


@pytest.mark.parametrize("kind", [Folder, Store, Site])
def test_only_proof_removes_or_replaces_a_document(open_quoth, quick, tmp_path, web, kind):
    runs, versions, home = itertools.count(), itertools.count(), open_quoth()

    class Source(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.quoth = home.collection(f"run {(run := next(runs))}")
            self.source, self.files = kind(tmp_path / str(run), web), dict(ALWAYS)
            self.sync()

        @rule(name=names)
        def write(self, name):
            self.files[name] = f"v{next(versions)}"

        @precondition(lambda self: self.files != ALWAYS)
        @rule(data=st.data(), new=st.none() | names)
        def delete_or_rename(self, data, new):
            text = self.files.pop(data.draw(st.sampled_from(sorted(self.files.keys() - ALWAYS.keys()))))
            self.files |= {new: text} if new else {}

        @rule()
        def sync(self):
            self.source.show(self.files)
            assert self.quoth.ingest(self.source.target).failed == []
            self.proved = dict(self.files)
            assert (self.held(), stale(self.quoth), sync_errors(self.quoth)) == (self.files, [], [])

        @rule(outage=st.sampled_from(kind.outages))
        def sync_in_an_outage(self, outage):
            self.source.fail(outage, self.files)
            report = self.quoth.ingest(self.source.target)
            assert (self.held(), len(stale(self.quoth))) == (self.proved, len(self.proved)), outage
            assert (bool(report.failed), len(sync_errors(self.quoth))) == (True, 1), outage

        def held(self):
            return {source.rpartition("docs/")[2]: text for source, text in texts(self.quoth).items()}

        def teardown(self):
            self.sync()

    every = Source()  # since a short run may not meet each outage
    every.write("a.txt")  # which is first seen in an outage
    for outage in kind.outages:
        every.sync_in_an_outage(outage)
    every.teardown()
    few = settings(
        derandomize=True, max_examples=4, stateful_step_count=12, deadline=None, database=None, phases=[Phase.generate]
    )
    run_state_machine_as_test(Source, settings=few)
