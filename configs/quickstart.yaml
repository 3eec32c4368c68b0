# A first agent, in about a minute.
algorithm: pqn
steps: 1_000_000
curves:
  points: 5
  games: 200
