version: 3
algorithm: ppo
seed: 0
steps: 64
dice: 2
device: cpu
threads: 1
checkpoint_seconds: 1000000000.0
curves:
  opponents:
  - expert-v1
  points: 1
  games: 4
keep_bots: false
reward: dense
hidden:
- 4
optimiser: adam
start_from: null
learning_rate: 0.003
network: mlp
rules: null
show_rules: false
series: 1
parallel_games: 8
reward_scale: 0.05
gamma: 1.0
keep_values: true
pool:
  size: 8
  newest: 0.5
  focus: 0.0
  fixed: []
  keep_every: 100000
  sample: false
rollout_steps: 8
batch_size: 1024
epochs: 2
gae_lambda: 0.6
clip_range: 0.2
entropy: 0.01
