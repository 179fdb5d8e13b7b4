import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import default_models
from core.chunks import document_text
from core.documents import Block, Kind, Place
from core.models.network import Task
from ingestion.chunker import chunk_document


@pytest.fixture(scope="module")
def tokenizer(models):
    return models.load(Task.ENCODE, default_models.ENCODER).measure


def heading(text, level):
    return Block(Kind.HEADING, text, level=level)


def paragraph(text, **place):
    return Block(Kind.PARAGRAPH, text, Place(**place))


def assert_whole_and_exact(blocks, title, tokenizer, limit):
    text, covered = document_text(blocks), ""
    chunks = chunk_document(blocks, title, tokenizer, limit)
    for chunk in chunks:
        assert len(tokenizer.encode(chunk.model_text, add_special_tokens=False)) <= limit
        assert len({span.place.page for span in chunk.spans}) == 1
        if chunk.spans[0].kind is not Kind.SUMMARY:
            assert text[chunk.start : chunk.start + len(chunk.text)] == chunk.text
            assert chunk.start >= len(covered)
            assert not text[len(covered) : chunk.start].strip()
            covered = text[: chunk.start + len(chunk.text)]
    assert covered.rstrip() == text.rstrip()
    return chunks


fragments = st.sampled_from(
    ["Same sentence. ", "word ", "x", "\n", "盘点库存。", "🙂", "[SEP]", "<|endoftext|>", " | ", ",,"]
)
texts = st.lists(st.tuples(fragments | st.text(max_size=8), st.integers(1, 40)), min_size=1, max_size=4).map(
    lambda runs: "".join(fragment * times for fragment, times in runs)
)
blocks = st.builds(
    Block,
    st.sampled_from([kind for kind in Kind if kind is not Kind.SUMMARY]),
    texts.filter(str.strip),
    st.builds(Place, page=st.integers(1, 2)),
    st.integers(1, 3),
)


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(st.lists(blocks, min_size=1, max_size=8), texts, st.sampled_from([62, 128]))
def test_chunks_cover_all_text_at_exact_offsets_and_fit_the_encoder(tokenizer, blocks, title, limit):
    assert_whole_and_exact(blocks, title, tokenizer, limit)


def test_a_title_of_2000_words_is_kept_and_crowds_nothing_out(tokenizer):
    title = " ".join(f"word{number}" for number in range(2000))
    chunks = assert_whole_and_exact([heading(title, 1), paragraph("The body.")], title, tokenizer, 128)
    assert chunks[-1].text.endswith("The body.")


def test_sections_get_their_own_chunks_and_know_their_headings(tokenizer):
    body = paragraph("The seal wears out and must be changed by a fitter. " * 6)
    blocks = [heading("Pump", 1), heading("Care", 2), body, heading("Seals", 3), body, heading("Parts", 2), body]
    chunks = chunk_document(blocks, "Manual", tokenizer, 128)
    assert [(chunk.context, chunk.text.split("\n")[0]) for chunk in chunks] == [
        ("Manual", "Pump"),
        ("Manual\nPump\nCare", "Seals"),
        ("Manual\nPump", "Parts"),
    ]


def test_long_text_is_cut_between_sentences_and_keeps_its_lines(tokenizer):
    lines = [f"Sentence number {number} is about the pump." for number in range(1, 61)]
    chunks = chunk_document([paragraph("\n".join(lines), lines=(1, 60))], "", tokenizer, 64)
    assert len(chunks) > 5
    for chunk in chunks:
        first, last = chunk.locate().lines
        assert chunk.text.split("\n") == lines[first - 1 : last]


def table(rows):
    return [Block(Kind.COLUMNS, "part | stock"), *(Block(Kind.ROW, f"P-{row} | {row * 7}") for row in rows)]


def test_every_chunk_of_a_table_has_its_columns_and_one_states_its_size(tokenizer):
    chunks = chunk_document(table(range(300)), "", tokenizer, 128)
    assert all("part | stock" in chunk.model_text for chunk in chunks if "P-" in chunk.text)
    assert "This table has 300 rows and 2 columns: part, stock." in [chunk.text for chunk in chunks]


def test_a_new_first_row_leaves_most_chunks_as_they_were(tokenizer):
    before, after = (chunk_document(table(range(start, 3000)), "", tokenizer, 128) for start in (1, 0))
    assert len({chunk.digest for chunk in after} - {chunk.digest for chunk in before}) < len(after) / 10
