_target_: graph_al.policy_training.dag_single.DAGSingle
policy: null  # a saved policy.npz to apply, instead of training one
episodes: 1200  # over all source graphs, rounded up to whole updates; 0 for an untrained control

state:
  heuristic: computed  # or lookahead, random, zero
  structure: struc2vec  # or rings (needs no fitting), random, zero
  history: computed  # or random, zero
struc2vec:
  dimensions: 32
  hops: 3
  walks_per_node: 10
  walk_length: 80
  window: 5
  seed: 0
hidden: 32
direct_gain: 0  # above 0, add a linear term on each node's state, trained at this times learning_rate
max_attributes: 0  # that term reads the raw features if all graphs have as many, up to this
greedy: true  # once trained, take the likeliest node instead of sampling

reward: final  # validation gain, paid at the end or after every step
metric: micro_f1  # of rewards and validation; or macro_f1, or mean_f1 of the two
discount: 1.0
baseline: true  # centre and scale the returns of the episodes on one split
episodes_per_split: 6
optimiser: adam
learning_rate: 0.01
final_epochs: 50  # the classifier's, at the end of an episode

validate_every: 120  # episodes
validation_runs: 30  # on each validation graph; with few, the luckiest checkpoint passes for the best
checkpoint: best  # on validation nodes; or the mean of the weights over the second half
trial_runs: 0  # on each validation graph; a policy that fails to beat random picks there abstains
