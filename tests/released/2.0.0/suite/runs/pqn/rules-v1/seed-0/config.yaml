version: 3
algorithm: pqn
seed: 0
steps: 500000
dice: 4
device: cpu
threads: 1
checkpoint_seconds: 1000000000.0
curves:
  opponents:
  - greedy-v1
  points: 5
  games: 100
keep_bots: false
reward: dense
hidden:
- 2
optimiser: muon
start_from: null
learning_rate: 0.006
network: mlp
rules: family-v1
show_rules: true
series: 1
opponents: []
opponent_weights: []
parallel_games: 512
rollout_steps: 8
batch_size: 512
epochs: 1
trace: 0.9
roll_trace: 0.4
temperature: 0.5
random_moves: 0.02
