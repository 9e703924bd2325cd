"""Roles, teams and numbers, each decided once for a whole track."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from shotbook.pipeline.football import GOALKEEPER, PLAYER, REFEREE, ROLES
from shotbook.pipeline.football.pitch import SIZE_M, beyond_m
from shotbook.pipeline.football.seen import rows_at

TEAMS = ("dark", "light")
MOST_SEEDS = 24
MIN_PLAYERS = 4
MIN_KITS_APART = 12.0
OWN_KIT_SHARE = 0.55  # Of the way from a team's kit to the other's. Further from both is a third kit.
SURE_KIT_RATIO = 1.35  # The other team's kit must be this many times further.
SWAP_LOOKS = 6  # A track that shows each team's kit for this long has passed from one person to another.
PLAIN_LEANING = 0.7  # Of the way between the kits. One look counts for no more.
KEEPERS_REACH_M = 18
MIN_DEFENDING = 0.04  # How much nearer to a goalkeeper, as a share, their own team is on the whole.
MAX_OUTSIDE_M = 2.5  # Somebody who never comes nearer than this to the lines takes no part.
BEHIND_GOAL_LINE_M = 0.5
ON_PITCH_M = 1.5
SAME_OFFICIAL_KIT = 25.0
MIN_READING = 0.6
MIN_VOTES, MIN_VOTE_SHARE = 2.0, 0.65


@dataclass
class Track:
    rows: np.ndarray
    places_m: np.ndarray
    role: int = PLAYER
    team: int | None = None
    number: int | None = None

    @property
    def chances(self) -> np.ndarray:
        """Of each role, by the detector."""
        return np.average(self.rows["roles"], 0, self.rows["score"])

    @property
    def known_m(self) -> np.ndarray:
        return self.places_m[np.isfinite(self.places_m[:, 0])]

    @property
    def kit(self) -> np.ndarray:
        return np.median(self.rows["kit"][self.rows["alone"]] if self.rows["alone"].any() else self.rows["kit"], 0)


def _two_kits(kits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The two that explain most, darker first. Each distance is capped, so that referees pull on neither."""
    seeds = kits[np.argsort(-weights, kind="stable")[np.linspace(0, len(kits) // 1.2, MOST_SEEDS).astype(int)]]
    apart = np.linalg.norm(seeds[:, None] - kits, axis=2).clip(max=2.5 * MIN_KITS_APART)
    costs = np.array([np.minimum(row, apart) @ weights for row in apart])
    centres = seeds[list(np.unravel_index(costs.argmin(), costs.shape))]
    for _ in range(5):
        apart = np.linalg.norm(centres[:, None] - kits, axis=2)
        shares = weights * (apart == apart.min(0)) / (1 + (apart / MIN_KITS_APART) ** 2)
        centres = shares @ kits / shares.sum(1, keepdims=True).clip(1e-9)
    return centres[np.argsort(centres[:, 0])]


def team_kits(tracks: list[Track]) -> np.ndarray | None:
    """From a video's tracks at once, so that a team keeps its name through the match."""
    if len(tracks) < MIN_PLAYERS:
        return None
    weights = np.array([track.chances[PLAYER] * np.sqrt(len(track.rows)) for track in tracks])
    centres = _two_kits(np.array([track.kit for track in tracks]), weights)
    return centres if np.linalg.norm(centres[0] - centres[1]) >= MIN_KITS_APART else None


def split_at_swaps(track: Track, centres: np.ndarray | None) -> list[Track]:
    if centres is None or len(track.rows) < 2 * SWAP_LOOKS:
        return [track]
    first, second = np.linalg.norm(track.rows["kit"] - centres[:, None], axis=2) / np.linalg.norm(
        np.diff(centres, axis=0)
    )
    leanings = ((first - second) / PLAIN_LEANING).clip(-1, 1)
    after = leanings.sum() - (before := np.cumsum(leanings)[:-1])
    if (proofs := np.minimum(abs(before), abs(after)) * (before * after < 0)).max() < SWAP_LOOKS:
        return [track]
    at = [int(np.argmax(np.sign(before[proofs.argmax()]) * before)) + 1]
    parts = map(Track, np.split(track.rows, at), np.split(track.places_m, at))
    return [piece for part in parts for piece in split_at_swaps(part, centres)]


def _strangeness(track: Track, centres: np.ndarray) -> float:
    """Above 1, it wears a third kit."""
    return np.linalg.norm(track.kit - centres, axis=1).min() / (OWN_KIT_SHARE * np.linalg.norm(centres[0] - centres[1]))


def name_teams(tracks: list[Track], centres: np.ndarray | None) -> None:
    for track in tracks:
        track.role = int(track.chances.argmax())
    if centres is None:
        return
    for track in tracks:
        chance, apart = track.chances, np.linalg.norm(track.kit - centres, axis=1)
        if chance[PLAYER] > 0.5 * min(_strangeness(track, centres), 1.4) ** 2:
            track.role, track.team = PLAYER, int(apart.argmin()) if apart.max() > SURE_KIT_RATIO * apart.min() else None
        else:
            track.role = _official_or_keeper(track, chance)
    _side_keepers(tracks)


def _official_or_keeper(track: Track, chances: np.ndarray) -> int:
    if not len(known_m := track.known_m):
        return GOALKEEPER if chances[GOALKEEPER] > chances[REFEREE] else REFEREE
    from_goal_m = np.median(np.linalg.norm(np.abs(known_m - SIZE_M / 2) - (SIZE_M[0] / 2, 0), axis=1))
    keeping = (chances[GOALKEEPER] + 0.05) * (KEEPERS_REACH_M / max(from_goal_m, 1)) ** 2
    return GOALKEEPER if keeping > chances[REFEREE] + 0.05 else REFEREE


def takes_part(track: Track, centres: np.ndarray | None) -> bool:
    """Behind a goal line, where no assistant runs, a third kit is a steward's or a photographer's."""
    if not len(known_m := track.known_m):
        return True
    if (beyond_m(known_m) > MAX_OUTSIDE_M).mean() >= 0.9:
        return False
    behind = (np.abs(known_m[:, 0] - SIZE_M[0] / 2) > SIZE_M[0] / 2 + BEHIND_GOAL_LINE_M).mean() >= 0.9
    return not (behind and centres is not None and _strangeness(track, centres) > 1)


def _side_keepers(tracks: list[Track]) -> None:
    """A goalkeeper's team is the one that stays nearer, over all the tracks in that goalkeeper's kit."""
    keepers = [track for track in tracks if track.role == GOALKEEPER]
    sides = [[track.rows for track in tracks if track.team == team] for team in range(2)]
    if not (keepers and all(sides)):
        return
    players = [np.sort(np.concatenate(side)[["time_s", "box_px"]], order="time_s") for side in sides]
    leanings = np.array([_leaning(keeper.rows[::4], players) for keeper in keepers])
    kits = np.array([keeper.kit for keeper in keepers])
    for keeper, kit in zip(keepers, kits):
        total, looks = leanings[np.linalg.norm(kits - kit, axis=1) < MIN_KITS_APART].sum(0)
        if abs(total) > MIN_DEFENDING * (looks + 10):
            keeper.team = int(total > 0)


def _leaning(rows: np.ndarray, players: list[np.ndarray]) -> tuple[float, int]:
    """The sum over looks of how much nearer the second team is, and the number of looks that show both."""
    ratios = []
    for row in rows:
        shown = [rows_at(side, row["time_s"]) for side in players]
        if min(map(len, shown)) >= 2:
            first, second = (np.sort(np.abs(side["box_px"][:, 0] - row["box_px"][0]))[:4].mean() + 1 for side in shown)
            ratios.append((first - second) / (first + second))
    return sum(ratios), len(ratios)


def voted_number(rows: np.ndarray, still: bool = False) -> tuple[int | None, float]:
    """And its votes. A shirt seen from the side shows one digit of two, which is then no vote against the two."""
    read = rows[rows["number_chance"] > MIN_READING]
    votes = np.bincount(read["number"], read["number_chance"] ** 2 * np.where(read["alone"], 1, 0.5), 100)
    pair = 10 + int(votes[10:].argmax())
    if votes[pair] >= max(MIN_VOTES / 2, 0.25 * votes[digits := list({*divmod(pair, 10)})].sum()):
        votes[digits] = 0
    best = int(votes.argmax())
    enough = votes[best] >= (0.95 if still else MIN_VOTES) and votes[best] >= MIN_VOTE_SHARE * votes.sum()
    return (best, votes[best]) if enough else (None, 0.0)


def name_numbers(tracks: list[Track], still: bool) -> None:
    """One shot's tracks. Of two team-mates on view at once with one number, the less sure gets none."""
    voted = [(*voted_number(track.rows, still), track) for track in tracks if track.role != REFEREE]
    given: list[Track] = []
    for number, _, track in sorted(voted, key=lambda vote: -vote[1]):
        first_s, last_s = track.rows["time_s"][[0, -1]]
        if number and not any(
            (other.number, other.team) == (number, track.team)
            and other.rows["time_s"][0] <= last_s
            and first_s <= other.rows["time_s"][-1]
            for other in given
        ):
            track.number = number
            given.append(track)


def identities(tracks: list[Track]) -> np.ndarray:
    """From 0, for one shot's tracks. A shirt that only one person wears shows that they have come back."""
    numbers, latest, fresh = np.zeros(len(tracks), int), dict[object, int](), count()
    for index in np.argsort([track.rows["time_s"][0] for track in tracks], kind="stable").tolist():
        track, shirt = tracks[index], _shirt(tracks[index])
        earlier = tracks[latest[shirt]] if shirt in latest else None
        gone = earlier is None or earlier.rows["time_s"][-1] < track.rows["time_s"][0]
        same = earlier and gone and (track.number or np.linalg.norm(earlier.kit - track.kit) < SAME_OFFICIAL_KIT)
        numbers[index] = numbers[latest[shirt]] if same else next(fresh)
        latest |= {shirt: index} if shirt and gone else {}
    return numbers


def _shirt(track: Track) -> object:
    """A team's number; the referee, whose assistants keep to the lines; or the keeper of one goal."""
    if track.number and track.team is not None:
        return track.team, track.number
    if track.role == PLAYER or (beyond_m(track.places_m) < -ON_PITCH_M).mean() < 0.5:
        return None
    return ROLES[track.role], track.role == GOALKEEPER and track.known_m[:, 0].mean() > SIZE_M[0] / 2
