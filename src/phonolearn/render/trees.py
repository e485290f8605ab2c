"""A markedness constraint drawn as a tree: `tree_of` gives its nodes, and `draw` its text."""

from dataclasses import dataclass, field

from phonolearn.notation.tree import Feature, Foot, Mark, Markedness, Segment, Syllable
from phonolearn.phonology.features import GEOMETRY, node_name, standard_name

_PARENT = {child: node for node, children in GEOMETRY.items() for child in children}
_SPELT_OUT = {"C": "-syllabic", "V": "+syllabic"}


@dataclass
class Node:
    label: str
    children: list["Node"] = field(default_factory=list)


def tree_of(constraint: Markedness) -> Node:
    """L and R mark a node whose daughters are pinned to its left or right edge."""
    items = constraint.items
    left, right = items[0] is Mark.WORD, items[-1] is Mark.WORD
    tier = f", on the {constraint.tier} tier" if constraint.tier else ""
    word = Node(_anchored("PrWd", left, right) + tier)
    for item in items:
        if isinstance(item, Foot):
            word.children.append(
                Node(str(Foot(main=item.main)), list(map(_syllable, item.syllables)))
            )
        elif isinstance(item, Syllable):
            word.children.append(_syllable(item))
        elif isinstance(item, Segment):
            word.children.append(_segment(item))
        elif item is not Mark.WORD:
            word.children.append(Node("…" if item is Mark.SKIP else f"{item.name.lower()} edge"))
    return word


def draw(node: Node) -> str:
    lines = [node.label]
    for child in node.children:
        first, later = ("└─ ", "   ") if child is node.children[-1] else ("├─ ", "│  ")
        top, *rest = draw(child).splitlines()
        lines += [first + top, *(later + line for line in rest)]
    return "\n".join(lines)


def _anchored(label: str, left: bool, right: bool) -> str:
    return ("L " if left else "") + label + (" R" if right else "")


def _syllable(syllable: Syllable) -> Node:
    label = _anchored("σ", syllable.left, syllable.right)
    if kinds := ("head", *syllable.properties) if syllable.head else syllable.properties:
        label += f" ({', '.join(kinds)})"
    return Node(label, list(map(_segment, syllable.segments)))


def _segment(segment: Segment) -> Node:
    nodes = {"Root": Node("Root")}

    def under(name: str) -> Node:
        if name not in nodes:
            nodes[name] = Node(name)
            under(_PARENT[name]).children.append(nodes[name])
        return nodes[name]

    for term in segment.terms:
        if not isinstance(term, Feature):
            nodes["Root"].children.append(Node(str(term)))
        elif term.name.istitle() and (node := node_name(term.name)):
            under(node).label = term.value + node
        else:
            parent = under(_PARENT.get(standard_name(term.name), "Root"))
            parent.children.append(Node(_SPELT_OUT.get(str(term), str(term))))
    if segment.unless:
        nodes["Root"].children.append(Node(f"not {Segment(segment.unless)}"))
    return nodes["Root"]
