import pytest

from ingestion.readers import formats
from ingestion.readers.context import Context

DEFINITIONS = r"""\newcommand{\price}[2][EUR]{#2~#1}\newcommand\model{Kite\xspace}\def\both#1#2{#1 and #2}
% \def\model{Old}
\def\again{\again\again}\DeclareSIUnit\rpm{rpm}"""


def parse(body):
    return formats.read("a.tex", rf"{DEFINITIONS}\begin{{document}}{body}\end{{document}}".encode(), Context())


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (r"The \model costs \price{40} or \price[USD]{45}.", "The Kite costs 40 EUR or 45 USD."),
        (r"\both{red}{\textbf\model}", "red and Kite"),
        (r"\SI{12.5}{\kilo\metre\per\hour} at \SI[mode=text]{30}{\rpm}", "12.5 km/h at 30 rpm"),
        (r"\SIrange{-5}{40}{\degreeCelsius} or $20^\circ$C", "-5 to 40 °C or 20°C"),
        (r"\qty{1.2e-3}{\milli\gram\per\cubic\metre}, \SI{5}{\percent}", "1.2 × 10^-3 mg/m³, 5 %"),
        (r"\begin{minipage}[t]{3cm}\textcolor{red}{\pounds 3}\end{minipage}\again", "£3"),
    ],
)
def test_text_is_what_the_page_shows(source, shown):
    assert [block.text for block in parse(source).blocks] == [shown]


def test_a_table_without_its_layout():
    source = r"""\resizebox{\textwidth}{!}{\begin{tabular}{lr}\toprule[1pt]
    \rowcolor{gray} Site & \makecell{Mass\\(kg)} \\[2pt]
    \cmidrule[0.5pt](l){1-2} \multirow{2}{*}{North} & 1.5 \\ & 2.5 \end{tabular}}"""
    assert [block.text for block in parse(source).blocks] == ["Site | Mass (kg)", "North | 1.5", "North | 2.5"]


def test_a_word_that_another_file_defines_is_named():
    assert r"command \vendor" in parse(r"\centering We use \vendor{} parts.").warnings[0]
