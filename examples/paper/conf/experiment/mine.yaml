defaults: [shared/comparison, _self_]

title: Unsure hubs against three baselines
datasets: [villages, digits]
methods: [random, entropy, age, unsure_hubs]
common:
  budget: {per_class: 5}
titles: {villages: Villages, unsure_hubs: Unsure hubs}
