# The settings of the first of the two runs that made the network of expert-v2.
algorithm: td
grow_from: expert-v1
hidden: [256, 128, 64, 64]
steps: 64_000_000
other_sizes: 0.42
other_dice: [5..7, 4..8, 1..24]  # small games are short, so they need a large share
round_steps: 262_144
batch_size: 4096
ramp_up: false
epochs: 2
learning_rate: 1.2e-3
curves:
  opponents: [expert-v1]
  games: 2000
