# From the top of the repository: rj benchmark examples/own_algorithm.yaml --out runs/own
tasks: [early]
seeds: 3
baseline: pqn
algorithms:
  pqn:
  actor_critic: {algorithm: "examples.own_algorithm:train"}
