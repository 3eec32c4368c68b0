# A value network by TD(λ). It passes `club` within a minute.
version: 1
algorithm: td
steps: 6_000_000
