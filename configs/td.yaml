# A value network by TD(λ), nearly as strong as `expert` after about a minute on one core.
algorithm: td
steps: 12_000_000
