version: 3
algorithm: td
seed: 0
steps: 384
dice: 3
device: cpu
threads: 1
checkpoint_seconds: 0.0
curves:
  opponents:
  - greedy
  points: 3
  games: 8
keep_bots: false
reward: dense
hidden:
- 2
optimiser: muon
start_from: null
learning_rate: 0.002
round_steps: 64
batch_size: 32
ramp_up: true
epochs: 2
trace: 0.7
random_moves: 0.05
temperature: 0.5
other_sizes: 0.0
other_dice:
- 1..24
grow_from: null
