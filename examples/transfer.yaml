# Does what is learned with few dice carry over to many? rj benchmark examples/transfer.yaml --out runs/transfer
steps: 500_000
seeds: 5
tasks: [{train: 4..8, score: [4..8, 12, 16]}]
scoring: {games: 2000, curve_points: 5, curve_games: 400}
algorithms:
  mlp: {algorithm: pqn, network: mlp}
  faces: {algorithm: pqn, network: faces}
baseline: mlp
