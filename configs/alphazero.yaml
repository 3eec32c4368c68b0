# Tree search and self-play, for about ten minutes on one core.
algorithm: alphazero
steps: 3_700_000
hidden: [64, 128, 128, 128]
batch_size: 512
curves:
  points: 5
  games: 200
