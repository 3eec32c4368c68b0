# The settings that made the network of expert-v1.
algorithm: td
optimiser: adam
hidden: [192, 64, 32]
steps: 64_000_000
other_sizes: 0.3  # so that it plays every number of dice
round_steps: 65_536
batch_size: 2048
ramp_up: false
epochs: 2
learning_rate: 2e-3
curves:
  opponents: [greedy]
