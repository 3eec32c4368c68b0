# Masked DQN by self-play.
algorithm: dqn
steps: 3_000_000
