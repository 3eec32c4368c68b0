version: 3
algorithm: dqn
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
optimiser: adam
start_from: null
learning_rate: 0.001
network: mlp
rules: null
show_rules: false
series: 1
parallel_games: 8
reward_scale: 0.05
gamma: 1.0
keep_values: true
pool:
  size: 2
  newest: 0.5
  focus: 1.0
  fixed:
  - greedy
  keep_every: 64
  sample: false
round_steps: 64
buffer_size: 160
batch_size: 16
updates: 2
return_steps: 3
target_every: 48
exploration_share: 0.2
exploration: 0.05
