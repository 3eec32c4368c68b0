# PPO by self-play, with a wider network and more steps than the quickstart.
algorithm: ppo
steps: 6_000_000
hidden: [256, 256]
parallel_games: 1024
batch_size: 2048
learning_rate: 2e-3
