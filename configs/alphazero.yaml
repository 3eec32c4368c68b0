# Tree search and self-play, for about ten minutes on one core.
version: 1
algorithm: alphazero
steps: 3_600_000
hidden: [64, 128, 128, 128]
