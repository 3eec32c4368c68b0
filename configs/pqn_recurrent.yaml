# pqn with a memory, on the games of the task adapt-v1: it finds out hidden rules within a series.
algorithm: pqn_recurrent
steps: 1_000_000
dice: 4
rules: family-v1
series: 5
curves:
  opponents: [greedy-v1]
  points: 5
  games: 400
