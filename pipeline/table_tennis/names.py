"""The names of strokes."""

WINGS = ("forehand", "backhand")
TYPES = ("serve", "topspin", "push", "block", "flip", "smash", "chop", "lob")
SYNONYMS = {"loop": "topspin", "flick": "flip"}

_FAMILIES = {
    "Serve": ("Backspin", "Loop", "Sidespin", "Topspin"),
    "Offensive": ("Hit", "Loop", "Flip"),
    "Defensive": ("Push", "Block", "Backspin"),
}
# As MediaEval spells and orders them.
TTSTROKE = (
    "Negative",
    *(f"{family} {wing.title()} {kind}" for family, kinds in _FAMILIES.items() for wing in WINGS for kind in kinds),
)
_TYPE_OF_KIND = {"Hit": "smash", "Loop": "topspin", "Backspin": "chop"}


def subtype_of(name: str) -> str:
    return name.lower().replace(" ", "_")


def type_of(name: str) -> str:
    family, _, kind = name.split()
    return "serve" if family == "Serve" else _TYPE_OF_KIND.get(kind, kind.lower())
