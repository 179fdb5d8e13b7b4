import json

import pytest

from core.errors import EmptiedError, UnreadableError
from ingestion.readers import formats
from ingestion.readers.context import Context


def parse(source, name="a.json"):
    return formats.read(name, source.encode(), Context())


def texts(source, name="a.json"):
    return [block.text for block in parse(source, name).blocks]


def test_a_record_is_one_block_with_its_numbers_as_written():
    source = '[\n{"price": 1.50, "n": 1e3, "n": null,\n "to": {"tags": ["a", "b"], "at": [{"ok": true}]}},\n{"x": []}]'
    assert [(block.text, block.place.lines) for block in parse(source).blocks] == [
        ("price: 1.50\nn: 1e3\nn: null\nto.tags: a, b\nto.at[0].ok: true", (2, 3)),
        ("x: []", (4, 4)),
    ]


def test_json_and_json_lines_give_the_same_text():
    records = [{"id": 1, "name": "Zoë"}, {"id": 2, "parts": [{"text": "word " * 200}] * 3}]
    assert texts(json.dumps(records, indent=2)) == texts("\n".join(map(json.dumps, records)), "a.jsonl")


def test_a_large_document_splits_into_records_that_say_whose_they_are():
    shop = {"name": "Shop", "stock": {"items": [{"sku": number, "note": "x" * 20} for number in range(100)]}}
    blocks = parse(json.dumps(shop, indent=1)).blocks
    assert len(blocks) == 101
    assert blocks[2].text == f"name: Shop\nstock.items[1].sku: 1\nstock.items[1].note: {'x' * 20}"
    assert blocks[2].place.lines == (9, 12)


def test_bad_lines_are_named_and_the_others_read():
    parsed = parse('{"a": \n{"a": 2}\n\noops\n{"a": 5}\n', "a.jsonl")
    assert [(block.text, block.place.lines) for block in parsed.blocks] == [("a: 2", (2, 2)), ("a: 5", (5, 5))]
    assert "lines 1, 4." in parsed.warnings[0]


@pytest.mark.parametrize("source", ['[\n{"a": 1}\n{"a": 2}\n{"a": 3}\n]', '{"a": 1,\n"b": 2,\noops}'])
def test_broken_json_names_its_line(source):
    with pytest.raises(UnreadableError, match="at line 3,"):
        parse(source)


@pytest.mark.parametrize("source", ["[]", "{}", "\n"])
def test_no_records_is_an_emptied_file(source):
    with pytest.raises(EmptiedError):
        parse(source)
