defaults: [anrmab, _self_]

adapt: false
