# PPO that moves for both seats, with pqn's network and optimiser.
algorithm: ppo_two_seat
steps: 500_000
curves:
  points: 5
  games: 200
