defaults: [activeml, _self_]

method: Badge
