# PQN as published, with nothing that knows this game.
algorithm: pqn_original
steps: 500_000
curves:
  points: 5
  games: 200
