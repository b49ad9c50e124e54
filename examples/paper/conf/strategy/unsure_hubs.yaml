_target_: unsure_hubs.UnsureHubs
hub_weight: 0.3
