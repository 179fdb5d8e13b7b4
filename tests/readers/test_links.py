import io

import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate

from ingestion.readers import formats
from ingestion.readers.context import Context

FORM = "https://example.org/forms/leave_2"


def texts(name, source):
    data = source if isinstance(source, bytes) else source.encode()
    return [block.text for block in formats.read(name, data, Context()).blocks]


def pdf(text):
    SimpleDocTemplate(output := io.BytesIO()).build([Paragraph(text, getSampleStyleSheet()["BodyText"])])
    return output.getvalue()


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.html", f'The form is <a href="{FORM}">he</a><a href="{FORM}"><b>re</b></a>.'),
        ("a.md", f"The form is [here]({FORM})."),
        ("a.rst", f"The form is here_.\n\n.. _here: {FORM}"),
        ("a.rst", f"The form is `here <{FORM}>`_."),
        ("a.adoc", f"The form is {FORM}[here]."),
        ("a.org", f"The form is [[{FORM}][here]]."),
        ("a.tex", rf"The form is \href{{{FORM}}}{{here}}."),
        ("a.pdf", pdf(f'The form is <a href="{FORM}">here</a>.')),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
def test_a_link_keeps_its_address(name, source):
    assert texts(name, source) == [f"The form is here ({FORM})."]


@pytest.mark.parametrize(
    ("target", "text", "shown"),
    [
        ("mailto:hr@example.org?subject=x", "HR", "HR (hr@example.org)"),
        ("forms/leave.pdf", "it", "it (forms/leave.pdf)"),
        ("https://ann:pw@example.org/a?access_token=abc#part", "it", "it (https://example.org/a#part)"),
        ("https://www.example.org/", "example.org", "example.org"),
        ("../other.html", "it", "it"),
        ("javascript:go()", "it", "it"),
    ],
)
def test_which_addresses_are_kept(target, text, shown):
    assert texts("a.html", f'<a href="{target}">{text}</a>') == [shown]
