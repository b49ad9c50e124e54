defaults: [dag_single, _self_]

state: {heuristic: zero}
