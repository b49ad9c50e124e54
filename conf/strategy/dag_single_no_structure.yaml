defaults: [dag_single, _self_]

state: {structure: random}
