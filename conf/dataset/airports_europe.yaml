defaults: [airports, _self_]
name: airports_europe
region: europe
