"""The draw of a game's rules, as chance nodes. A family has too many sets for one node, so each part has its own."""

import collections
import functools

from rj_env.game.families import GREATEST_BONUS, GREATEST_SUM, Family
from rj_env.game.rules import FACES, FULL, LEAST_FULL, MAX_POINTS

Parts = tuple[int, ...]  # the first few of `PARTS`

PARTS = ("the bonus", "a full column's height", *(f"what a {face + 1} scores" for face in range(FACES)))
_RANGES = (range(GREATEST_BONUS + 1), range(LEAST_FULL, FULL + 1), *[range(MAX_POINTS + 1)] * FACES)  # of family-v1


@functools.lru_cache(maxsize=1 << 14)
def chances(rules: str, parts: Parts) -> dict[int, float]:
    """The chance of each value that the next part can have, such that each set of the `rules` is as likely."""
    listed = _listed(rules) or _listed("held-out-v1")
    counts = collections.Counter(each[len(parts)] for each in listed if each[: len(parts)] == parts)
    if not _listed(rules):  # family-v1: all that the ranges allow, less the held-out ones
        later = {value: _ways(len(parts) + 1, sum((*parts, value)[2:])) for value in _RANGES[len(parts)]}
        counts = collections.Counter(later) - counts
    return {value: counts[value] / counts.total() for value in sorted(counts)}


@functools.lru_cache
def _listed(rules: str) -> list[Parts]:
    return [(each.bonus, each.height, *each.points) for each in Family.read(rules).sets]


@functools.cache
def _ways(index: int, total: int) -> int:
    """In how many ways the parts from `index` on can be chosen, if the points so far make `total`."""
    if index == len(PARTS):
        return total <= GREATEST_SUM
    return sum(_ways(index + 1, total + value * (index >= len(PARTS) - FACES)) for value in _RANGES[index])
