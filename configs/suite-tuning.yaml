# For `rj benchmark`: the tuning that gave the entries of suite.yaml their settings, on another seed than a report's.
# For your own entry: rj benchmark suite-tuning algorithms=my_pqn:train --out runs/tuning
version: 2
tasks: [early-v1, standard-v1]
seeds: [100]
# Each is halved and doubled in turn, for as long as that raises the score. The first is the size of a round.
tune: [parallel_games, batch_size, epochs, learning_rate]
algorithms:
  pqn: {settings_from: published-v2/pqn}
  pqn_mlp: {settings_from: published-v2/pqn_mlp}
  pqn_mlp_adam: {settings_from: published-v2/pqn_mlp_adam}
  pqn_original_mlp_adam: {settings_from: published-v2/pqn_original_mlp_adam}
  ppo_two_seat_mlp_adam: {settings_from: published-v2/ppo_two_seat_mlp_adam}
  ppo_two_seat: {settings_from: published-v2/ppo_two_seat}
  ppo: {settings_from: published-v2/ppo, keep_values: true}
  alphazero: {settings_from: published-v2/alphazero, tune: [parallel_games, batch_size, reuse, learning_rate]}
  pqn_recurrent:
