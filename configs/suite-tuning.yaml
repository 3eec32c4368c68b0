# For `rj benchmark`: the same tuning for any entry, on two tasks together and on other seeds than a report's.
# For your own: rj benchmark suite-tuning algorithms=my_pqn:train --out runs/tuning
version: 2
tasks: [early-v1, standard-v1]
seeds: [100, 101]
grid: # x3 is three times the entry's own value
  learning_rate: [x0.33, x1, x3]
  # These three decide the updates for each step, and how fresh their games are.
  batch_size: [x0.25, x0.5, x1]
  parallel_games: [x0.25, x0.5, x1]
  epochs: [x1, x2]
algorithms:
  pqn: {settings_from: published-v2/pqn}
  pqn_mlp: {settings_from: published-v2/pqn_mlp}
  pqn_mlp_adam: {settings_from: published-v2/pqn_mlp_adam}
  pqn_original_mlp_adam: {settings_from: published-v2/pqn_original_mlp_adam}
  ppo_two_seat_mlp_adam: {settings_from: published-v2/ppo_two_seat_mlp_adam}
  ppo_two_seat: {settings_from: published-v2/ppo_two_seat}
  ppo: {settings_from: published-v2/ppo}
  alphazero: {settings_from: published-v2/alphazero, grid: {epochs: , reuse: [x1, x2]}}
