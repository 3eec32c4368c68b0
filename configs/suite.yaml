# For `rj benchmark`: eight entries on the seven tasks of the suite, whose results ship as published-v2.
# Only their learning rates were tuned: each has the best of four, on standard-v1 with the seeds 100 and 101.
version: 2
tasks: suite-v1
seeds: 5
baseline: pqn
algorithms:
  pqn: {learning_rate: 6e-3}
  # What the network is worth, and then the optimiser.
  pqn_mlp: {algorithm: pqn, network: mlp, learning_rate: 6e-3}
  pqn_mlp_adam: {algorithm: pqn, network: mlp, optimiser: adam, learning_rate: 6e-3}
  # The algorithms, on an equal footing with the last.
  pqn_original_mlp_adam: {algorithm: pqn_original, network: mlp, optimiser: adam, learning_rate: 4.5e-3}
  ppo_two_seat_mlp_adam: {algorithm: ppo_two_seat, network: mlp, optimiser: adam, learning_rate: 7.5e-3}
  # The same, beside pqn.
  ppo_two_seat: {network: faces, optimiser: muon, learning_rate: 7.5e-3}
  # What most users would try first.
  ppo: {learning_rate: 3e-3, keep_values: false}
  # What the rules as a model are worth.
  alphazero: {learning_rate: 5e-3}
