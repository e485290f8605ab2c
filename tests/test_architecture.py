"""The source keeps the shape that the architecture page describes."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

from conftest import ROOT

SOURCE = ROOT / "src"
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
TREES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text("utf-8")
    )
    for path in SOURCE.rglob("*.py")
}


def imports(module):
    """Those inside functions and under TYPE_CHECKING count too."""
    found = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom) and node.module in TREES:
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in TREES else node.module for name in names}
    return found - {module}


def test_there_is_no_import_circle():
    order = TopologicalSorter({module: imports(module) for module in TREES}).static_order()
    assert len(list(order)) == len(TREES)


def test_each_folder_imports_only_from_those_above_it():
    folders = re.findall(r"(?m)^\| `(\w+)/` \|", PAGE)
    assert set(folders) == {path.parent.name for path in SOURCE.glob("phonolearn/*/__init__.py")}

    def level(module):
        folder = module.split(".")[1]
        return folders.index(folder) if folder in folders else -1

    for module in TREES.keys() - {"phonolearn", "phonolearn.__main__"}:
        assert all(level(other) <= level(module) for other in imports(module)), module


def test_no_two_classes_have_one_name():
    classes = (n for tree in TREES.values() for n in tree.body if isinstance(n, ast.ClassDef))
    names = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_page_names_only_what_exists():
    places = re.findall(r"`([\w/]+\.py)(?::([\w.]+))?`", PAGE)
    assert places
    for file, name in places:
        if "/" in file and not file.startswith("tests/"):
            text = (SOURCE / "phonolearn" / file).read_text("utf-8")
            assert all(
                re.search(rf"(def|class) {part}\b", text) for part in name.split(".") if name
            )
