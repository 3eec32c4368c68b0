# Does one setting, halved or doubled, beat the baseline? The seeds are neither the tuning's nor the baselines'.
# rj benchmark benchmarks/halved-or-doubled.yaml --out runs/check
tasks: suite-v1
seeds: [200, 201, 202, 203, 204]
baseline: pqn
algorithms:
  pqn: &pqn {settings_from: published-v3/pqn}
  half_parallel_games: {<<: *pqn, parallel_games: 128}
  double_parallel_games: {<<: *pqn, parallel_games: 512}
  half_batch_size: {<<: *pqn, batch_size: 64}
  double_batch_size: {<<: *pqn, batch_size: 256}
  half_epochs: {<<: *pqn, epochs: 1}
  double_epochs: {<<: *pqn, epochs: 4}
  half_learning_rate: {<<: *pqn, learning_rate: 1.5e-3}
  double_learning_rate: {<<: *pqn, learning_rate: 6e-3}
