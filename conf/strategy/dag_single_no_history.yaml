defaults: [dag_single, _self_]

state: {history: zero}
