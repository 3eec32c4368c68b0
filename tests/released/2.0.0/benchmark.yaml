steps: 64
seeds: 1
tasks: [2]
algorithms: {ppo: {hidden: [4], parallel_games: 8, rollout_steps: 8}}
scoring: {games: 20, curve_points: 1, curve_games: 4}
