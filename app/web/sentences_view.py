"""An answer's sentences as HTML, each with its verdict and its citations."""

from itertools import groupby

from markupsafe import Markup

from answering.answer import Answer, Computation
from answering.layout import INLINE, Block, Piece, blocks_of
from app.web.markup import html, joined
from core.documents import Kind

# Each has a sign and a kind of underline too, so that none rests on colour.
VERDICTS = {
    "supported": ("✓", "Backed by the source"),
    "unverified": ("?", "Could not be confirmed; check the source"),
    "unsupported": ("✕", "Not supported by the source"),
    "quoted": ("”", "Quoted word for word"),
    "computed": ("=", "Computed by Quoth from the whole source"),
}
_BETWEEN = "\u2e4f"  # a punctuation mark that nobody writes, so that emphasis may end beside it


def sentences(answer: Answer) -> Markup:
    parts = []
    for (is_list, is_numbered), run in groupby(blocks_of(answer), _list_kind):
        blocks = joined(_block(answer, block) for block in run)
        parts.append(html("<{0}>{1}</{0}>", "ol" if is_numbered else "ul", blocks) if is_list else blocks)
    return joined(parts)


def sign(verdict: str) -> Markup:
    symbol, meaning = VERDICTS[verdict]
    return html(
        '<span class="q-sign q-{0}" role="img" aria-label="{1}" title="{1}">{2}</span>', verdict, meaning, symbol
    )


def _list_kind(block: Block) -> tuple[bool, bool]:
    return block.kind is Kind.ITEM, block.number is not None


def _block(answer: Answer, block: Block) -> Markup:
    if block.kind is Kind.ROW and answer.computations:
        return _computed_table(answer.computations[-1], *block.pieces)
    if block.kind is Kind.ROW:
        return _table(answer, *block.pieces)
    if block.kind is Kind.CODE:
        return html(
            '<div class="q-code"><pre><code>{}</code></pre><p>{}<button class="q-link q-copy">Copy</button></p></div>',
            "\n".join(piece.text for piece in block.pieces),
            joined(_marks(answer, piece.at) for piece in block.pieces),
        )
    content = joined(
        html("{}{}{}", piece.gap, _said(answer, piece.at, text), _marks(answer, piece.at))
        for piece, text in zip(block.pieces, _inline(block.pieces), strict=True)
    )
    if block.kind is Kind.ITEM:
        return html('<li dir="auto" value="{}" style="--depth:{}">{}</li>', block.number or 0, block.depth, content)
    return html('<{0} dir="auto">{1}</{0}>', "h4" if block.kind is Kind.HEADING else "p", content)


def _inline(pieces: list[Piece]) -> list[str]:
    """Written sentences are read together, since emphasis may run from one into the next."""
    texts: list[str] = []
    for is_markdown, run in groupby(pieces, lambda piece: piece.is_markdown):
        own = [piece.text for piece in run]
        whole = _BETWEEN.join(text.replace(_BETWEEN, "") for text in own)
        texts += map(Markup, INLINE.renderInline(whole).split(_BETWEEN)) if is_markdown else own
    return texts


def _table(answer: Answer, header: Piece, *rows: Piece) -> Markup:
    """On a phone each row becomes a card, whose cells are named by `data-name`."""

    def cells(piece: Piece) -> list[str]:
        return [Markup(INLINE.renderInline(cell)) if piece.is_markdown else cell for cell in piece.cells]

    def row(piece: Piece) -> Markup:
        names = [*(Markup.escape(name).striptags() for name in cells(header)), *[""] * len(piece.cells)]
        own = [*cells(piece), *[""] * (len(header.cells) - len(piece.cells))]
        named = (
            html('<td data-name="{}">{}</td>', name, cell and _said(answer, piece.at, cell))
            for name, cell in zip(names, own, strict=False)
        )
        return html('<tr>{}<td class="q-row-marks">{}</td></tr>', joined(named), _marks(answer, piece.at))

    head = joined(html("<th>{}</th>", name) for name in cells(header))
    table = html("<thead><tr>{}<td></td></tr></thead><tbody>{}</tbody>", head, joined(map(row, rows)))
    return html('<div class="q-scroll"><table class="q-rows">{}</table></div>', table)


def _computed_table(result: Computation, header: Piece, *rows: Piece) -> Markup:
    """It stays a table on a phone, since its figures are there to be compared."""
    columns = zip(*result.rows, strict=True)
    kinds = ["q-figure" if any(type(cell) in (int, float) for cell in each) else "" for each in columns]
    cell = '<{0} class="{1}"><span dir="auto">{2}</span></{0}>'

    def row(piece: Piece, tag: str = "td") -> Markup:
        cells = (html(cell, tag, *each) for each in zip(kinds, piece.cells, strict=False))
        return html("<tr>{}</tr>", joined(cells))

    table = html("<thead>{}</thead><tbody>{}</tbody>", row(header, "th"), joined(map(row, rows)))
    return html('<div class="q-scroll"><table class="q-result">{}</table></div>', table)


def _said(answer: Answer, at: int, text: str) -> Markup:
    verdict = answer.sentences[at].verdict
    return html('<span class="q-said q-{}">{}</span>', verdict, text) if verdict else html("{}", text)


def _marks(answer: Answer, at: int) -> Markup:
    sentence = answer.sentences[at]
    mark = '<button class="q-cite" data-action="{0}" aria-label="Source {0}" title="{1}">{0}</button>'
    numbers = joined(html(mark, number, answer.cited[number - 1].describe()) for number in answer.numbers(at))
    is_plain = sentence.verdict == "quoted" or (sentence.verdict == "computed" and at and not sentence.citations)
    verdict = sign(sentence.verdict) if sentence.verdict and not is_plain else ""
    reason = html(' <span class="q-reason">{}</span>', sentence.reason) if sentence.reason else ""
    return html('<span class="q-marks">{}{}</span>{}', verdict, numbers, reason)
