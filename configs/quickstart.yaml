# A first agent, in about a minute.
version: 1
algorithm: ppo
steps: 1_000_000
curves:
  points: 5
  games: 200
