# For `rj benchmark`: an entry with a memory and two without, under hidden rules. Their results ship in published-v3.
version: 2
tasks: adapt-v1
seeds: 5
baseline: pqn
algorithms:
  # As in suite.yaml.
  pqn: {parallel_games: 256, batch_size: 128, epochs: 2, learning_rate: 3e-3}
  ppo_two_seat: {network: faces, optimiser: muon, learning_rate: 7.5e-3}
  # With its defaults. The tasks of suite-tuning have no series, and what it chooses there shows no gain here.
  pqn_recurrent:
