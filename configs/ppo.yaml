# PPO by self-play, with a wider network and more steps than the quickstart.
version: 1
algorithm: ppo
steps: 8_000_000
