seeds: 1
tasks: [early, rules]
algorithms: {pqn: {network: mlp, hidden: [2]}}
