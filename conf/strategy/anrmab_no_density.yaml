defaults: [anrmab, _self_]

arms: [entropy, centrality]
