version: 3
algorithm: alphazero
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
learning_rate: 0.005
network: faces
rules: null
show_rules: false
series: 1
opponents: []
opponent_weights: []
simulations: 3
parallel_games: 8
rollout_steps: 8
buffer_size: 160
reuse: 2
batch_size: 256
trace: 0.75
temperature: 0.5
value_weight: 0.05
