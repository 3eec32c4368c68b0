# Made the network of expert-v1. About an hour on one core.
version: 1
algorithm: td
optimiser: adam
steps: 64_000_000
other_sizes: 0.3  # so that it plays every number of dice
round_steps: 65_536
batch_size: 2048
epochs: 2
learning_rate: 2e-3
curves:
  opponents: [greedy]
