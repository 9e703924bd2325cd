"""One spelling for each player. Two players under one name would be far worse than one player under two."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

LOOKALIKES = str.maketrans("01l", "oii")
MIN_SURNAME_LETTERS = 5  # Shorter ones, such as Lee and Chen, are shared by too many to stand alone.


def _words(name: str) -> list[str]:
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", plain.casefold().translate(LOOKALIKES))


def key_of(name: str) -> str:
    """The same whatever the case, spaces, stops and accents."""
    return "".join(_words(name))


def shortens(short: str, full: str) -> bool:
    """Whether `short` is words of `full` in any order, with initials for the rest or for none."""
    ours, rest = _words(short), _words(full)
    whole = [word for word in ours if word in rest]
    for word in whole:
        if word in rest:
            rest.remove(word)
    initials = "".join(word for word in ours if word not in whole)
    # Y.Q. stands for Yu Qi, and for Yuqi.
    syllables = len(rest) == 1 and len(initials) == 2 and rest[0][0] == initials[0] and initials[1] in rest[0][2:-1]
    return key_of(short) == key_of(full) or (
        any(len(word) > 1 for word in whole) and (syllables or initials in ("", "".join(word[0] for word in rest)))
    )


def spellings(pairs: Iterable[tuple[str, str]], named: Mapping[str, set[str]]) -> dict[str, str]:
    """For each key of a name read in these pairs of opponents. `named` is what users called each key."""
    counts, opponents = defaultdict[str, Counter[str]](Counter), defaultdict(set)
    for pair in pairs:
        for name, other in (pair, pair[::-1]):
            counts[key_of(name)][name] += 1
            opponents[key_of(name)].add(key_of(other))
    usual = {key: max(sorted(seen), key=seen.__getitem__) for key, seen in counts.items()}
    holders = defaultdict(set)
    for key, name in usual.items():
        for word in _words(name):
            holders[word].add(key)
    fullest = {}
    for key, name in usual.items():
        longer = [
            other
            for other in {other for word in _words(name) for other in holders[word]}
            if (len(other), other) > (len(key), key) and "/" not in usual[other] and shortens(name, usual[other])
        ]
        best = max(longer, key=lambda other: (len(other), other), default=key)
        telling = len(_words(name)) > 1 or len(key) >= MIN_SURNAME_LETTERS
        one_person = all(shortens(usual[other], usual[best]) and other not in opponents[key] for other in longer)
        fullest[key] = best if telling and one_person else key
    called = defaultdict[str, set[str]](set)
    for key, names in named.items():
        called[fullest[key]] |= names
    return {key: min(called[best]) if len(called[best]) == 1 else usual[best] for key, best in fullest.items()}
