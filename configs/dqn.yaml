# Masked DQN by self-play.
version: 1
algorithm: dqn
steps: 3_000_000
