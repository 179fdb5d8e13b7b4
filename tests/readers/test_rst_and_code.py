from ingestion.readers import formats
from ingestion.readers.context import Context

GUIDE = """\
Guide
=====

Call :func:`the opener <a.open>`
on |name|::

    go(
      1)

3. Third

.. versionadded:: 2.0
   Now *faster*.

   Much faster.

.. code-block:: python
   :linenos:

   x = 1

==== ====
Bird Eggs
==== ====
Duck 9
==== ====

+---+---+
| a | b |
+---+---+

term
   Meaning.

>>> 1
1

.. |name| replace:: Quoth
"""


def read(name, source):
    blocks = formats.read(name, source.encode(), Context()).blocks
    return [(block.kind, block.text, block.place.lines) for block in blocks]


def test_restructured_text():
    assert read("a.rst", GUIDE) == [
        ("heading", "Guide", (1, 2)),
        ("paragraph", "Call the opener on Quoth:", (4, 5)),
        ("code", "go(\n  1)", (7, 8)),
        ("item", "3. Third", (10, 10)),
        ("paragraph", "Versionadded: 2.0 Now faster.", (12, 13)),
        ("paragraph", "Much faster.", (15, 15)),
        ("code", "x = 1", (20, 20)),
        ("columns", "Bird | Eggs", (23, 23)),
        ("row", "Duck | 9", (25, 25)),
        ("row", "a | b", (29, 29)),
        ("paragraph", "term", (32, 32)),
        ("paragraph", "Meaning.", (33, 33)),
        ("code", ">>> 1\n1", (35, 36)),
    ]


def test_other_files_are_not_included(tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("elsewhere")
    source = f".. include:: {other}\n\n.. raw:: html\n   :file: {other}\n\n.. csv-table::\n   :file: {other}\n"
    assert "elsewhere" not in str(read("a.rst", source))


def test_a_header_with_a_blank_first_cell():
    source = "==== ====\n     Eggs\n==== ====\nDuck 9\n==== ====\n"
    assert [text for _, text, _ in read("a.rst", source)] == [" | Eggs", "Duck | 9"]


def test_a_crooked_table_keeps_its_text():
    assert "Mallard 9" in str(read("a.rst", "==== ====\nBird Eggs\nMallard 9\n==== ====\n"))


def test_code_is_cut_between_definitions():
    assert read("a.py", "import os\n\n\n@cache\ndef f():\n    a = 1\n\n    return a\n") == [
        ("code", "import os", (1, 1)),
        ("code", "@cache\ndef f():\n    a = 1\n\n    return a", (4, 8)),
    ]


def test_a_long_class_is_cut_between_methods():
    method = "    def f(self):\n        pass"
    blocks = read("a.py", "class A:\n" + "\n\n".join([method] * 9))
    assert (len(blocks), blocks[-1]) == (9, ("code", method, (26, 27)))


def test_secrets_are_not_code():
    assert not any(map(formats.is_supported, [".env", "prod.env", "server.key", "server.pem"]))


def test_a_formula_is_not_taken_for_markup():
    assert read("a.rst", r".. math:: a *b* \alpha")[0][1] == r"a *b* \alpha"
