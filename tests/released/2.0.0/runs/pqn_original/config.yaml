version: 3
algorithm: pqn_original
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
optimiser: radam
start_from: null
learning_rate: 0.0005
network: mlp
rules: null
show_rules: false
series: 1
opponents: []
opponent_weights: []
layer_norm: true
parallel_games: 8
rollout_steps: 8
batch_size: 32
epochs: 2
max_grad_norm: 10.0
gamma: 1.0
trace: 0.65
random_moves: 0.05
exploration_share: 0.1
