version: 3
algorithm: pqn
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
learning_rate: 0.006
network: faces
rules: null
show_rules: false
series: 1
opponents: []
opponent_weights: []
parallel_games: 8
rollout_steps: 8
batch_size: 32
epochs: 1
trace: 0.9
roll_trace: 0.4
temperature: 0.5
random_moves: 0.02
