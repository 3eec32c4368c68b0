# For `rj benchmark`: our entries on the seven tasks of the suite, whose results ship in published-v3.
# The preset suite-tuning chose each one's learning rate, batch size, parallel games and epochs.
version: 2
tasks: suite-v1
seeds: 5
baseline: pqn
algorithms:
  pqn: {parallel_games: 256, batch_size: 128, epochs: 2, learning_rate: 3e-3}
  # What the network is worth, and then the optimiser.
  pqn_mlp: {algorithm: pqn, network: mlp, parallel_games: 256}
  pqn_mlp_adam: {algorithm: pqn, network: mlp, optimiser: adam, batch_size: 64, epochs: 2, learning_rate: 1.5e-3}
  # The algorithms, on an equal footing with the last.
  pqn_original_mlp_adam: {algorithm: pqn_original, network: mlp, optimiser: adam, learning_rate: 4.5e-3}
  ppo_two_seat_mlp_adam: {algorithm: ppo_two_seat, network: mlp, optimiser: adam, epochs: 4, learning_rate: 7.5e-3}
  # The same, beside pqn.
  ppo_two_seat: {network: faces, optimiser: muon, learning_rate: 7.5e-3}
  # What most users would try first.
  ppo: {batch_size: 256}
  # What the rules as a model are worth.
  alphazero: {batch_size: 128, reuse: 4, learning_rate: 2.5e-3}
