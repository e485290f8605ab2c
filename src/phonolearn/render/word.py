"""Paragraphs, tables and tableaux as a Word file that can be edited: `document`.

Each block is written as XML and parsed once, since the library's own cells take time that grows
with the square of a table's size. Sizes are in points.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from xml.sax.saxutils import escape

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt, RGBColor

from phonolearn.render.blocks import DEFEATED, WINNER, Block
from phonolearn.render.fitting import PADDING, Panel, ems, fitted
from phonolearn.render.grid import DASHED, DOUBLE, NO_LINE, SOLID, Grid, small_capitals
from phonolearn.render.text import BAR, printable

_FONT = "Times New Roman"
"""It has the IPA on both Windows and macOS. Word takes any symbol that it lacks from another."""
_SIZE, _LEAST_SIZE, _MARGIN = 11, 9, 72
_WIDTH = 450
"""This fits between the margins on both A4 and US Letter."""
_ONE_PAGE = 30
_LINES = {NO_LINE: "nil", SOLID: "single", DASHED: "dashed", DOUBLE: "double"}
_SIDES = {"<": "left", "^": "center", ">": "right"}


def document(title: str, blocks: Iterable[Block]) -> bytes:
    file = _blank(title)
    end = file.element.body[-1]
    for block in blocks:
        for part in parse_xml(f"<w:body {nsdecls('w')}>{''.join(_block(block))}</w:body>"):
            # Row by row, since moving a large element whole takes quadratic time.
            moved = end.makeelement(part.tag)
            end.addprevious(moved)
            moved.extend(list(part))
    data = io.BytesIO()
    file.save(data)
    return data.getvalue()


def _blank(title: str) -> Document:
    """Styles carry the font and the spacing, so that one change in Word alters every table."""
    file = docx.Document()
    about, page = file.core_properties, file.sections[0]
    about.title, about.author, about.comments = title, "", ""
    page.left_margin = page.right_margin = Pt(_MARGIN)
    # The library's template would open in Word's compatibility mode.
    for setting in file.settings.element.xpath("//*[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    for name in ("Table Text", "Table Note"):
        file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
    for name, size, before, after in [
        ("Normal", _SIZE, 6, 6),
        ("Heading 1", 14, 0, 6),
        ("Caption", _SIZE, 14, 4),
        ("Table Text", _SIZE, 2, 2),
        ("Table Note", _LEAST_SIZE, 4, 4),
    ]:
        style = file.styles[name]
        # A font of the theme would override the one that is named.
        style.element.get_or_add_rPr().get_or_add_rFonts().attrib.clear()
        style.font.name, style.font.size, style.font.color.rgb = _FONT, Pt(size), RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    file.styles["Table Text"].font.no_proof = True
    file.styles["Caption"].paragraph_format.keep_with_next = True
    file.add_heading(title)
    return file


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, str):
        if block:
            yield _paragraph(re.sub(" {2,}", " ", block), "Normal")
        return
    for panel in fitted(block, _WIDTH / _LEAST_SIZE):
        # Even an empty caption is needed, or Word would join two tables into one.
        yield _paragraph(panel.table.title, "Caption")
        yield _table(panel)
        if panel.table.note:
            yield _paragraph(panel.table.note, "TableNote")


def _paragraph(text: str, style: str) -> str:
    runs = "<w:r><w:br/></w:r>".join(map(_runs, text.splitlines()))
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{runs}</w:p>'


@lru_cache(maxsize=4096)
def _runs(text: str, look: str = "") -> str:
    runs = []
    if re.fullmatch(r"-\d+\.\d+", text):
        text = "−" + text[1:]
    for piece in filter(None, re.split(f"([{WINNER}{DEFEATED}])", printable(text))):
        font = ""
        if piece in (WINNER, DEFEATED):
            font = '<w:rFonts w:ascii="Segoe UI Symbol" w:hAnsi="Segoe UI Symbol"/>'
        inside = f'<w:t xml:space="preserve">{escape(piece)}</w:t>'
        runs.append(f"<w:r><w:rPr>{font}{look}</w:rPr>{inside}</w:r>")
    return "".join(runs)


def _table(panel: Panel) -> str:
    table, top = panel.table, len(panel.table.headings)
    size = max(_LEAST_SIZE, min(_SIZE, int(2 * _WIDTH / sum(panel.widths)) / 2))
    look = "" if size == _SIZE else f'<w:sz w:val="{2 * size:.0f}"/>'
    widths = [round(20 * size * own) for own in _narrowed(panel.widths, _WIDTH / size)]
    every, sides, rows = [*table.headings, *table.rows], table.sides, []
    for i, texts in enumerate(every):
        # A short table stays on one page, and a long one repeats its header.
        keep = i < top or (len(every) <= _ONE_PAGE and (i + 1 < len(every) or table.note))
        start = f'<w:p><w:pPr><w:pStyle w:val="TableText"/>{"<w:keepNext/>" if keep else ""}'
        row = "<w:cantSplit/>"
        if panel.turned and i == 0:
            tallest = max(ems(text, capitals=True) for text in texts[1:]) + PADDING
            row += f'<w:trHeight w:val="{20 * size * tallest:.0f}"/>'
        if i < top:
            row += "<w:tblHeader/>"
        cells = []
        for j, text in enumerate(texts):
            side = sides[j]
            if isinstance(table, Grid):
                name = i == 0 and j in table.constraints
                frame = _ruled(table, i - top, j, turned=name and panel.turned)
                runs = _name(text, look) if name else _runs(text, look)
                if name and panel.turned:
                    side = "<"
            elif i < top:
                frame, runs = _borders(bottom=SOLID), _runs(text, "<w:b/>" + look)
            else:
                frame, runs = "", _runs(text, '<w:sz w:val="8"/>' if BAR in text else look)
            cells.append(
                f'<w:tc><w:tcPr><w:tcW w:w="{widths[j]}" w:type="dxa"/>{frame}</w:tcPr>'
                f'{start}<w:jc w:val="{_SIDES[side]}"/><w:rPr>{look}</w:rPr></w:pPr>'
                f"{runs}</w:p></w:tc>"
            )
        rows.append(f"<w:tr><w:trPr>{row}</w:trPr>{''.join(cells)}</w:tr>")
    rules = ""
    if not isinstance(table, Grid):
        rules = "".join(f'<w:{edge} w:val="single" w:sz="8"/>' for edge in ("top", "bottom"))
    margins = "".join(
        f'<w:{edge} w:w="{8 * size:.0f}" w:type="dxa"/>' for edge in ("left", "right")
    )
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblW w:w="0" w:type="auto"/><w:tblBorders>{rules}</w:tblBorders>'
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>"
        f"<w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _narrowed(widths: Sequence[float], room: float) -> list[float]:
    """Take any excess from the widest columns, whose text will wrap."""
    most = room
    for left, width in zip(range(len(widths), 0, -1), sorted(widths), strict=True):
        if width > (most := room / left):
            break
        room -= width
    return [min(width, most) for width in widths]


def _name(name: str, look: str) -> str:
    pieces = small_capitals(name)
    return "".join(_runs(text, f"<w:smallCaps/>{look}" if own else look) for text, own in pieces)


def _ruled(grid: Grid, row: int, column: int, *, turned: bool) -> str:
    """Return a cell's lines and shading. The rows of the header have negative numbers."""
    # Both cells state the line between them, so that it survives when a column is deleted.
    lines = SOLID + grid.lines[1:] + SOLID
    across = {-len(grid.headings): SOLID, 0: DOUBLE}
    top, bottom = (across.get(own, SOLID if own > 0 else NO_LINE) for own in (row, row + 1))
    frame = _borders(top=top, left=lines[column], bottom=bottom, right=lines[column + 1])
    if row >= 0 and column in grid.shaded[row]:
        frame += '<w:shd w:val="clear" w:color="auto" w:fill="D9D9D9"/>'
    if turned:
        return frame + '<w:textDirection w:val="btLr"/><w:vAlign w:val="center"/>'
    return frame + f'<w:vAlign w:val="{"bottom" if row < 0 else "center"}"/>'


@lru_cache
def _borders(**lines: str) -> str:
    edges = (f'<w:{edge} w:val="{_LINES[line]}" w:sz="4"/>' for edge, line in lines.items())
    return f"<w:tcBorders>{''.join(edges)}</w:tcBorders>"
