# A value network by TD(λ).
version: 1
algorithm: td
steps: 6_000_000
