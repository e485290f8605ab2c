"""Numbers as they are typed in any country: `decimal_mark` for a column, then `read_number`."""

import re
from collections.abc import Iterable

from phonolearn.errors import InputError

MISSING = ("", "NA", "N/A", "n/a", "-", "NaN", "nan")
MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_TRUTH = {"true": 1.0, "false": 0.0}
_NUMERIC = re.compile(r"[+−-]?[.,]?\d[\d.,'’\u00a0\u202f]*(?: \d{3})*([eE][+-]?\d+)?|TRUE|FALSE")
_CELL_ERROR = re.compile(r"#(DIV/0!|N/A|NAME\?|[A-Z]+!)")


def is_number(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell) is not None


def check_not_error(cell: str) -> None:
    if cell == "#FORMULA!":
        raise InputError(
            "the formula has no saved value.\nOpen the workbook in Excel, and save it again."
        )
    if _CELL_ERROR.fullmatch(cell):
        raise InputError(f"the cell has the error {cell}.\nMend its formula, or type its value.")


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """Return the mark that these numbers use for decimals, or None if they do not show it."""
    marked = {cell for cell in cells if "," in cell or "." in cell}
    for cell in sorted(marked):
        marks = re.findall("[.,]", cell)
        if len(marks) > 1 and len(set(marks)) == 1:
            return "." if marks[0] == "," else ","
        if not MAY_BE_THOUSANDS.fullmatch(cell):
            return str(marks[-1])
    # Files with semicolons come from countries where 1.234 is a whole number.
    return None if separator == ";" or any("," in cell for cell in marked) else "."


def read_number(cell: str, point: str | None = ".") -> float:
    if cell.isascii() and cell.isdigit():
        return float(cell)
    if cell.lower() in _TRUTH:
        return _TRUTH[cell.lower()]
    check_not_error(cell)
    text = cell.replace("−", "-")
    if point is None and re.search(r"\d[.,]\d", text):
        raise InputError(
            f'"{cell}" may have decimals or thousands.\nWrite it with no thousands separator, '
            "or with another decimal place."
        )
    grouping = "[. '’\u00a0\u202f]" if point == "," else "[, '’\u00a0\u202f]"
    if re.match(rf"[+-]?[1-9]\d{{0,2}}({grouping}\d{{3}})+($|[{point or '.'}])", text):
        text = re.sub(grouping, "", text)
    if point == ",":
        text = text.replace(".", "?").replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", text):
        problem = f'"{cell}" is not a number' if cell else "the cell is empty"
        raise InputError(f"{problem}.\nGive a number such as 12 or 0{point or '.'}5.")
    return float(text)
