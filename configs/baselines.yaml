# For `rj benchmark`: the shipped algorithms with their default settings.
version: 2
steps: 1_000_000
seeds: 10
tasks: [4, 8, 12]
algorithms: [ppo, dqn, td, pqn, alphazero]
