# A first agent, in about a minute: the same as the preset pqn.
algorithm: pqn
steps: 1_100_000
curves:
  points: 5
  games: 200
