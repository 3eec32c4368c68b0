# For `rj benchmark`: the three algorithms with their default settings.
version: 1
steps: 1_000_000
seeds: 5
tasks: [4, 8, 12]
algorithms: [ppo, dqn, td]
