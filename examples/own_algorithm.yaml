# From the top of the repository: rj benchmark examples/own_algorithm.yaml --out runs/own
steps: 300_000
seeds: 3
tasks: [4]
algorithms:
  reinforce:
    algorithm: examples.own_algorithm:train
  reinforce_slow:
    algorithm: examples.own_algorithm:train
    learning_rate: 0.3
  ppo:
