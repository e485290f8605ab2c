"""Tables for papers: `tabular` gives one, and `document` a file of them that compiles as it is."""

import re
from collections.abc import Iterable
from itertools import islice

from phonolearn.monitor import Monitor
from phonolearn.render.blocks import WINNER, Table
from phonolearn.render.text import BAR

MAX_TABLEAUX = 1_000
_ONE_PAGE = 45
_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", BAR: ""}
    # TeX would join or curl these, and in a transcription each is a symbol.
    | {"-": "-{}", ",": ",{}", "'": r"\textquotesingle{}", "`": r"\textasciigrave{}"}
    | {'"': r"\textquotedbl{}", WINNER: r"\ding{43}"}
    # Fonts for IPA often lack these.
    | {"α": r"$\alpha$", "δ": r"$\delta$", "σ": r"$\sigma$", "ρ": r"$\rho$", "∅": r"$\emptyset$"}
    | {"→": r"$\rightarrow$", "′": r"$'$"}
)
_PREAMBLE = r"""% Compile with XeLaTeX or LuaLaTeX; pdfLaTeX will do if there is no IPA.
% To use a table in a paper, copy it and load the same packages.
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx,iftex,longtable,pifont}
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
    return text if re.fullmatch(r"[\d.,]*", text) else text.translate(_ESCAPES)


def tabular(table: Table) -> str:
    """It needs booktabs, graphicx and pifont; and longtable, if it is longer than a page."""

    def line(cells: Iterable[str]) -> str:
        text = " & ".join(map(escape, cells)).strip()
        # After a line break, TeX would take * or [ as part of the break.
        if text.startswith(("*", "[")):
            text = "{}" + text
        return text + r" \\"

    columns = table.sides.translate(str.maketrans("<>", "lr"))
    head = [r"\toprule", *map(line, filter(None, [table.header, table.weights])), r"\midrule"]
    body = [*map(line, table.rows), r"\bottomrule"]
    if len(table.rows) > _ONE_PAGE:
        lines = [rf"{{\scriptsize\begin{{longtable}}{{{columns}}}", *head, r"\endhead", *body]
        return "\n".join([*lines, r"\end{longtable}}", ""])
    start = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    return "\n".join(
        [start, rf"\begin{{tabular}}{{{columns}}}", *head, *body, r"\end{tabular}}", ""]
    )


def document(tables: Iterable[Table], tableaux: Iterable[Table], monitor: Monitor) -> str:
    chosen = list(islice(tableaux, MAX_TABLEAUX + 1))
    if chosen[MAX_TABLEAUX:]:
        monitor.note(f"The LaTeX file has only the first {MAX_TABLEAUX:,} tableaux.")
    parts = []
    for table in [*tables, *chosen[:MAX_TABLEAUX]]:
        parts.append(f"\\subsection*{{{escape(table.title)}}}\n{tabular(table)}")
        if table.note:
            parts.append(f"{{\\small {escape(table.note)}}}\n")
    return "\n".join([_PREAMBLE, *parts, "\\mbox{}\\end{document}\n"])
