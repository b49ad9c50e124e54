defaults: [shared/transfer, _self_]

_target_: graph_al.policy_training.correction.dag_lookahead.DAGLookahead
episodes: 2400  # over all tasks; 0 gives look-ahead itself
episodes_per_task: 16  # in pairs, which perturb the policy's weights in opposite directions
rounds: 4  # after each, the policy is fitted anew to all episodes so far
turns: {}  # the tasks that a source graph, or `generated`, gives in each cycle; 2 if not named
per_class: [2, 5, 10, 20]  # the budgets at which an episode is scored; most stop at 50 labels
classifiers: [diffusion, gcn]  # that score an episode's picks
final_epochs: 80  # of those classifiers
exploration: 0.5  # the standard deviation of a perturbation, in each weight
doubt: 0.07  # the prior std of a context feature's effect on a weight
family_spread: 0.4  # the prior std of a family's weights around the policy's; 0 trains jointly
