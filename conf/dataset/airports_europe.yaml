defaults: [airports, _self_]
region: europe
