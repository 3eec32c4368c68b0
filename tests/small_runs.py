"""Configs that train in a moment."""

COMMON = {
    "dice": 3,
    "hidden": [8],
    "checkpoint_seconds": 0,
    "curves": {"opponents": ["greedy"], "games": 8, "points": 3},
}
SELF_PLAY = {"parallel_games": 8, "pool": {"size": 2, "keep_every": 64, "focus": 1, "fixed": ["greedy"]}}
ROUNDS_OF_64 = {"rollout_steps": 8, "batch_size": 32}
SMALL = {
    "ppo": COMMON | SELF_PLAY | {"algorithm": "ppo", "steps": 384, "rollout_steps": 8, "batch_size": 32},
    "dqn": COMMON
    | SELF_PLAY
    | {"algorithm": "dqn", "steps": 384, "round_steps": 64, "batch_size": 16, "buffer_size": 160, "target_every": 48},
    **{
        name: COMMON | {"algorithm": name, "steps": 384, "hidden": [16, 16], "parallel_games": 8} | ROUNDS_OF_64
        for name in ("pqn", "pqn_original", "ppo_two_seat")
    },
    "pqn_recurrent": COMMON
    | {"algorithm": "pqn_recurrent", "steps": 384, "hidden": [16, 16], "memory": 4, "parallel_games": 8, "series": 2}
    | ROUNDS_OF_64,
    "alphazero": COMMON
    | {"algorithm": "alphazero", "steps": 384, "hidden": [16, 16], "parallel_games": 8, "buffer_size": 160},
    "td": COMMON | {"algorithm": "td", "steps": 384, "round_steps": 64, "batch_size": 32},
}


def stop_at(step):
    """A `watch` that ends the run abruptly once it has come that far."""

    def watch(steps, total, point):
        if steps >= step:
            raise KeyboardInterrupt

    return watch
