defaults: [shared/transfer, _self_]

_target_: graph_al.policy_training.correction.dag_lookahead.DAGLookahead
episodes: 2400  # over all tasks; 0 gives look-ahead itself
episodes_per_task: 16  # in pairs, which depart from the policy in opposite ways
rounds: 4  # after each, the policy is fitted anew to all episodes so far
turns: {}  # the tasks that a source graph, or `generated`, gives in each cycle; 2 if not named
per_class: [2, 5, 10, 20]  # the budgets at which an episode is scored; most stop at 50 labels
classifiers: [diffusion, gcn]  # that score an episode's picks
final_epochs: 80  # of those classifiers
exploration: 0.5  # the deviation of a departure, in each weight
doubt: 0.07  # the prior deviation of what one measure of the situation changes in a weight
family_spread: 0.4  # how far each family's teacher may differ from the policy; 0 trains jointly
