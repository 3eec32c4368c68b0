# A strong agent in about a minute: Q(λ) by self-play, with the faces network and Muon.
algorithm: pqn
steps: 1_100_000
curves:
  points: 5
  games: 200
