# The settings that made the network of expert-v2 and master-v2, after `rj train expert-v2-start --out runs/expert-v2-start`.
algorithm: td
start_from: runs/expert-v2-start
seed: 1  # for other games than the first run's
hidden: [256, 128, 64, 64]
steps: 24_000_000
other_sizes: 0.3
other_dice: [5..7, 4..8, 1..24]
random_moves: 0.03
round_steps: 262_144
batch_size: 4096
ramp_up: false
epochs: 2
learning_rate: 4e-4
curves:
  opponents: [expert-v1]
  points: 3
  games: 2000
