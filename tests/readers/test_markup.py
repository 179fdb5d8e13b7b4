"""AsciiDoc, Org, LaTeX, XML, notebooks and subtitles."""

import json

import pytest

from ingestion.readers import formats
from ingestion.readers.context import Context

FERRY = [
    ("heading", "Ferry"),
    ("paragraph", "It costs [struck out: 5] 4 € + tax & runs 10^6 times; call +44 20 or set max_wait_time."),
    ("item", "1. Pay"),
    ("item", "2. Board (https://example.com)"),
    ("code", "go --now a_b_c\n// <kept>"),
    ("columns", "Who | Fare"),
    ("row", "Adult | 4.50"),
]
SOURCES = {
    "a.adoc": """= Ferry
:fee: 4

// It left at 06:00.
It costs [.line-through]#5# *{fee}* € + tax & runs 10^6^ times;
call +44 20 or set max_wait_time.

. Pay
. https://example.com[Board]

[source,sh]
----
go --now a_b_c
// <kept>
----

[cols="2*",options="header"]
|===
|Who
|Fare

|Adult
a|4.50
|===
""",
    "a.org": """#+TITLE: Ferry
#+OPTIONS: toc:nil
# It left at 06:00.
It costs +5+ *4* € + tax & runs 10^6 times;
call +44 20 or set max_wait_time.
1. Pay
2. [[https://example.com][Board]]
#+BEGIN_SRC sh
go --now a_b_c
// <kept>
#+END_SRC
| Who   | Fare   |
|-------+--------|
| Adult | =4.50= |
* COMMENT Old
** Older
It left at 05:00.
""",
    "a.tex": r"""\documentclass{article}\usepackage[normalem]{ulem}\newcommand{\fee}{4}\title{Ferry}
\begin{document}\maketitle
% It left at 06:00.
\iffalse It left at 05:00. \fi
It costs \sout{5} \textbf{\fee}~\texteuro{} + tax \& runs $10^{6}$ times;
call +44 20 or set \texttt{max\_wait\_time}.\label{x}
\begin{enumerate}\item Pay \item \href{https://example.com}{Board}\end{enumerate}
\begin{verbatim}
go --now a_b_c
// <kept>
\end{verbatim}
\begin{tabular}{l|r}\hline Who & Fare \\ \hline Adult & 4.50 \\ \hline\end{tabular}
\end{document}
""",
    "a.xml": """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE article SYSTEM "absent.dtd" [<!ENTITY fee "4">]>
<article xmlns="urn:x"><title>Ferry</title><!-- It left at 06:00. -->
<para>It costs <strike>5</strike> <emphasis>&fee;</emphasis>&nbsp;&euro; + tax &amp; runs 10<superscript>6</superscript>
times; call +44 20 or set <code>max_wait_time</code>.</para>
<orderedlist><listitem><para>Pay</para></listitem><listitem><para><ulink url="https://example.com">Board</ulink></para></listitem></orderedlist>
<programlisting><![CDATA[go --now a_b_c
// <kept>]]></programlisting>
<table><tgroup cols="2"><thead><row><entry>Who</entry><entry>Fare</entry></row></thead>
<tbody><row><entry>Adult</entry><entry>4.50</entry></row></tbody></tgroup></table></article>
""",
    "a.ipynb": json.dumps(
        {
            "nbformat": 4,
            "nbformat_minor": 4,
            "metadata": {},
            "cells": [
                {
                    "cell_type": "markdown",
                    "metadata": {},
                    "source": ["# Ferry\n", FERRY[1][1], "\n1. Pay\n1. [Board](https://example.com)"],
                },
                {
                    "cell_type": "code",
                    "metadata": {},
                    "source": FERRY[4][1],
                    "outputs": [
                        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "<Figure>"}},
                        {
                            "output_type": "execute_result",
                            "data": {"text/html": "<table><tr><th>Who<th>Fare<tr><td>Adult<td>4.50</table>"},
                        },
                    ],
                },
            ],
        }
    ),
}


def read(name, source):
    return [(block.kind, block.text) for block in formats.read(name, source.encode(), Context()).blocks]


@pytest.mark.parametrize("name", SOURCES)
def test_one_page_in_each_markup(name):
    assert read(name, SOURCES[name]) == FERRY


def test_asciidoc_definitions_and_literals():
    source = "URL::\n    It has the form\n    `+http://HOST[:PORT]+`.\n"
    assert read("a.adoc", source) == [("paragraph", "URL"), ("paragraph", "It has the form http://HOST[:PORT].")]


def test_xml_data_keeps_the_names_of_its_fields():
    source = '<part id="7" shelf="S3">\n<name>Hose</name><price unit="EUR">12</price><sold out="no"/></part>'
    assert read("a.xml", source) == [
        ("paragraph", "id: 7, shelf: S3\nname: Hose\nprice (unit: EUR): 12\nsold (out: no)")
    ]


def test_xml_reads_no_other_file_and_says_when_it_is_broken(tmp_path):
    (tmp_path / "other.txt").write_text("hush")
    source = f'<!DOCTYPE p [<!ENTITY x SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><p>Ferry &x;'
    parsed = formats.read("a.xml", source.encode(), Context())
    assert ([block.text for block in parsed.blocks], "not valid XML" in parsed.warnings[0]) == (["Ferry"], True)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "a.srt",
            "1\n00:01:05,000 --> 00:01:06,000\nSkipper: We <i>leave</i>\n\n2\n00:01:06,000 --> 00:01:07,000\n"
            "at 7 < 8.\n\n3\n00:02:00,000 --> 00:02:01,000\n42\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\n01:05.000 --> 01:06.000\n<v Skipper>We leave\n\nNOTE a note\n\nnext\n01:06.000 --> 01:07.000\n"
            "<v Skipper>We leave\nat 7 &lt; 8.</v>\n\n02:00.000 --> 02:01.000\n42\n",
        ),
    ],
)
def test_subtitles_become_paragraphs(name, source):
    assert [text for _, text in read(name, source)] == ["(0:01:05) Skipper: We leave at 7 < 8.", "(0:02:00) 42"]
