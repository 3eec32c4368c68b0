"""Prints `endgames-win-v1`: the positions of `endgames-v1` in which the move matters for the win, with exact values."""

import json

from rj_env import Position, solve
from rj_env.arena.regret import read_endgames

NEGLIGIBLE = 1e-4

if __name__ == "__main__":
    for position in map(Position, read_endgames()[0]):
        values = solve(position, "win").actions
        if max(values.values()) - min(values.values()) >= NEGLIGIBLE:
            actions = {action: round(value, 6) + 0 for action, value in values.items()}
            print(json.dumps({"position": str(position), "actions": actions}))
