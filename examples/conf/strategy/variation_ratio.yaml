_target_: examples.variation_ratio.VariationRatio
samples: 20
