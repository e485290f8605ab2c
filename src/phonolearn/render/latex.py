"""Tables for papers: `tabular` gives one, and `document` a file of them that compiles as it is."""

import re
from collections.abc import Iterable, Iterator

from phonolearn.render.blocks import DEFEATED, WINNER, Table
from phonolearn.render.fitting import Panel, fitted
from phonolearn.render.grid import DASHED, DOUBLE, NO_LINE, SOLID, Grid, small_capitals
from phonolearn.render.text import BAR, printable

_ROOM = 60
"""In ems: a table that is wider would be shrunk too far to read."""
_ONE_PAGE, _RULED_PAGE = 45, 32
_RULES = r"\renewcommand{\arraystretch}{1.25}\setlength{\arrayrulewidth}{0.5pt}"
_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", BAR: ""}
    # TeX would join or curl these, and in a transcription each is a symbol.
    | {"-": "-{}", ",": ",{}", "'": r"\textquotesingle{}", "`": r"\textasciigrave{}"}
    | {'"': r"\textquotedbl{}", WINNER: r"\ding{43}"}
    # Fonts for IPA often lack these.
    | {"α": r"$\alpha$", "δ": r"$\delta$", "σ": r"$\sigma$", "ρ": r"$\rho$", "∅": r"$\emptyset$"}
    | {"→": r"$\rightarrow$", "′": r"$'$", "≫": r"$\gg$", DEFEATED: r"\frownie{}"}
    | {"⇒": r"$\Rightarrow$", "⇔": r"$\Leftrightarrow$", "μ": r"$\mu$", "ω": r"$\omega$"}
)
_LINES = {NO_LINE: "", SOLID: "|", DASHED: ";{2pt/2pt}", DOUBLE: "||"}
_SIDES = str.maketrans("<^>", "lcr")
_PREAMBLE = r"""% Compile with XeLaTeX or LuaLaTeX; pdfLaTeX will do if there is no IPA.
% To use a table in a paper, copy it and load the same packages.
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,colortbl,graphicx,iftex,longtable,pifont}
\usepackage{arydshln} % It must come after colortbl and longtable.
\usepackage[nointegrals]{wasysym}
\ifPDFTeX
  \usepackage[T1]{fontenc}
\else
  \usepackage{fontspec}
  \IfFontExistsTF{Charis SIL}{\setmainfont{Charis SIL}}{%
  \IfFontExistsTF{Charis}{\setmainfont{Charis}}{%
  \IfFontExistsTF{Times New Roman}{\setmainfont{Times New Roman}}{\setmainfont{DejaVu Serif}}}}
\fi
\tracinglostchars=3 % A symbol that the font lacks is an error, and not a gap.
\setlength{\parindent}{0pt}
\begin{document}
"""


def escape(text: str) -> str:
    if re.fullmatch(r"-\d[\d.,]*", text):
        return "$-$" + text[1:]
    return text if re.fullmatch(r"[\d.,]*", text) else printable(text).translate(_ESCAPES)


def tabular(table: Table) -> str:
    """It needs the packages that `document` loads."""
    return "\n\\medskip\n".join(part for one in fitted(table, _ROOM) for part in _parts(one))


def _parts(panel: Panel) -> Iterator[str]:
    table = panel.table
    if isinstance(table, Grid):
        # In a longtable, dashed lines miss their columns until the file is compiled again.
        columns, head, body = _ruled(table, turned=panel.turned)
        for start in range(0, len(body) or 1, _RULED_PAGE):
            yield _shrunk(columns, [*head, *body[start : start + _RULED_PAGE]], _RULES)
        return
    columns = table.sides.translate(_SIDES)
    head = [r"\toprule", _line(map(escape, table.header)), r"\midrule"]
    body = [*(_line(map(escape, cells)) for cells in table.rows), r"\bottomrule"]
    if len(table.rows) > _ONE_PAGE:
        lines = [rf"{{\scriptsize\begin{{longtable}}{{{columns}}}", *head, r"\endhead", *body]
        yield "\n".join([*lines, r"\end{longtable}}", ""])
    else:
        yield _shrunk(columns, [*head, *body])


def _shrunk(columns: str, lines: Iterable[str], settings: str = "") -> str:
    start = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    begin = rf"{settings}\begin{{tabular}}{{{columns}}}"
    return "\n".join([start, begin, *lines, r"\end{tabular}}", ""])


def _line(cells: Iterable[str]) -> str:
    text = " & ".join(cells).strip()
    # After a line break, TeX would take * or [ as part of the break.
    if text.startswith(("*", "[")):
        text = "{}" + text
    return text + r" \\"


def _ruled(grid: Grid, *, turned: bool) -> tuple[str, list[str], list[str]]:
    """Return the columns, the head and the body."""
    sides = grid.sides.translate(_SIDES)
    columns = "".join(_LINES[line] + side for line, side in zip(grid.lines, sides, strict=True))
    names = list(map(escape, grid.header))
    for i in grid.constraints:
        names[i] = _name(grid.header[i])
        if turned:
            names[i] = rf"\rotatebox{{90}}{{{names[i]}\enspace}}"
    head = [r"\hline", _line(names), *(_line(map(escape, own)) for own in grid.headings[1:])]
    body = [
        _line(
            rf"\cellcolor[gray]{{0.85}}{escape(text)}" if i in shaded else escape(text)
            for i, text in enumerate(cells)
        )
        + r" \hline"
        for cells, shaded in zip(grid.rows, grid.shaded, strict=True)
    ]
    return f"|{columns}|", [*head, r"\hline\hline"], body


def _name(name: str) -> str:
    pieces = small_capitals(name)
    return "".join(rf"\textsc{{{text}}}" if small else escape(text) for text, small in pieces)


def document(tables: Iterable[Table]) -> str:
    parts = []
    for table in tables:
        parts.append(f"\\subsection*{{{escape(table.title)}}}\n{tabular(table)}")
        if table.note:
            lines = "\\par\n".join(map(escape, table.note.splitlines()))
            parts.append(f"\\nopagebreak\\smallskip{{\\small {lines}\\par}}\n")
    return "\n".join([_PREAMBLE, *parts, "\\mbox{}\\end{document}\n"])
