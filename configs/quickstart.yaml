# A first agent, in about a minute.
version: 1
algorithm: ppo
steps: 1_200_000
curves:
  points: 6
  games: 200
