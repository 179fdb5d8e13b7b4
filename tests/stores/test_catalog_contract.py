"""What the catalog must do in SQLite and in PostgreSQL."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select

from core.storage.catalog import schema
from quoth import Filters, QuothError, Text
from quoth.conversations import Conversations
from quoth.feedback import Feedback
from tests.support.files import counts, found, write
from tests.support.stores import add, points

# Too long for an entry of a B-tree, even when compressed.
LONG = " ".join(str(pow(7, n, 10**9 + 7)) for n in range(800))


@pytest.fixture
def quoth(open_quoth, catalog_settings):
    return open_quoth(catalog=catalog_settings)


@pytest.mark.filterwarnings("ignore:autogenerate skipping")  # PostgreSQL's indexes, on SQLite
def test_migrations_make_the_tables_that_the_code_expects(quoth):
    with quoth.home.catalog.read() as connection:

        def is_for_this_database(item, *_):
            condition = getattr(item, "_ddl_if", None)
            return not condition or condition.dialect == connection.dialect.name

        context = MigrationContext.configure(connection, opts={"include_object": is_for_this_database})
        assert compare_metadata(context, schema.metadata) == []


def test_files_are_added_replaced_and_erased(quoth, docs):
    write(docs, {"a.txt": "The pump is blue.", "B.txt": "The valve is red.", "c.pdf": "no PDF"})
    assert counts(quoth.ingest(docs, meta={"team": "red"})) == (2, 0, 0, 0)
    listed = [(document.source, document.state, chunks) for document, chunks in quoth.documents()]
    assert listed == [("docs/B.txt", "indexed", 1), ("docs/a.txt", "indexed", 1), ("docs/c.pdf", "failed", 0)]
    (docs / "B.txt").unlink()
    (docs / "c.pdf").unlink()
    assert counts(quoth.ingest(write(docs, {"a.txt": "The fan is grey."}))) == (0, 1, 0, 1)
    assert found(quoth, "valve", Filters(fields={"team": ["red"]}), mode="dense") == ["docs/a.txt"]
    quoth.remove_collection()
    with quoth.home.catalog.read() as connection:
        tables = schema.metadata.sorted_tables
        filled = [table.name for table in tables if connection.scalar(select(func.count()).select_from(table))]
    assert filled == ["identity"]


def test_any_text_comes_back_as_it_was(quoth):
    sources = ["a\0b", "a\uffff0b", "a\uffff\0", "100%_'\\", "泵 🙂", LONG]
    texts = [Text(source, "The pump\0 is blue.", source, {"note": [source]}) for source in sources]
    assert counts(quoth.ingest_texts(texts)) == (6, 0, 0, 0)
    assert counts(quoth.ingest_texts(texts)) == (0, 0, 6, 0)
    stored = {(each.source, each.title, each.meta["note"][0]) for each, _ in quoth.documents()}
    assert stored == {(source,) * 3 for source in sources}
    assert found(quoth, "pump\0", Filters(exact_sources=["a\0b"])) == ["a\0b"]
    assert [each.source for each in quoth.resolve().documents.located_under("text:100%_")] == ["100%_'\\"]


def test_conversations_and_ratings_hold_any_question(quoth):
    quoth.ingest_texts([])  # with no documents the question fails at once, and is stored all the same
    chats, question = Conversations(quoth), f"What colour\0 is the pump? {LONG}"
    chat = chats.begin(question)
    list(chats.ask(chat, question))
    [(number, exchange)] = chats.exchanges(chat).items()
    Feedback(quoth).approve(number)
    Feedback(quoth).reject(number)
    [rating] = Feedback(quoth).every()
    assert (exchange.question, rating.question, rating.helpful) == (question, question, False)
    assert chats.find(chat).title.startswith("What colour\0")
    assert chats.find("\0") is None
    chats.delete(chat)
    assert chats.every() == Feedback(quoth).every() == []


def test_ids_pass_32_bits(quoth):
    catalog = quoth.home.catalog
    with catalog.write() as connection:
        for table in schema.metadata.sorted_tables:
            if (key := table.autoincrement_column) is not None:
                catalog.backend.skip_ids(connection, table.name, key.name, 2**53)
    add(quoth, a="The pump is blue.")
    add(quoth, b="The valve is red.")
    [hit] = quoth.search("pump", Filters(sources=["a"]), rerank=False).hits
    assert (hit.passage.id, hit.passage.document_id) == (2**53 + 1, 2**53 + 1)
    quoth.remove("b")
    assert points(quoth) == 1


def test_a_reader_keeps_its_snapshot_and_a_failed_write_leaves_nothing(quoth):
    add(quoth, a="The pump is blue.")
    catalog, [(document, _)] = quoth.home.catalog, quoth.documents()
    documents = quoth.resolve().documents
    with pytest.raises(KeyError), catalog.write():  # noqa: PT012
        documents.remove([document.id])
        raise KeyError
    with catalog.read():
        assert documents.at(document.location)
        documents.remove([document.id])
        assert documents.at(document.location)
    assert quoth.documents() == []


def test_a_job_admits_one_at_a_time(quoth):
    catalog = quoth.home.catalog
    with catalog.exclusive("one"), catalog.exclusive("other", seconds=0):  # noqa: SIM117
        with pytest.raises(QuothError, match="Taken"), catalog.exclusive("one", seconds=0.01, busy="Taken."):
            pass
    with catalog.exclusive("one", seconds=0):
        pass
