version: 3
algorithm: ppo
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
- 2
optimiser: muon
start_from: null
learning_rate: 0.003
network: faces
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
  sample: true
rollout_steps: 8
batch_size: 32
epochs: 1
gae_lambda: 0.6
clip_range: 0.2
entropy: 0.03
