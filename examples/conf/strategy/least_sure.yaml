_target_: examples.least_sure.LeastSure
