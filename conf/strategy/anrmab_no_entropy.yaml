defaults: [anrmab, _self_]

arms: [centrality, density]
