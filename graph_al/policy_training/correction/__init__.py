"""Train the pretrained policy, a correction to look-ahead, on many varied tasks.

`curriculum` draws the tasks, from `augmentation` and `generated`. `rollouts` scores random
perturbations of the policy on each, `regression` fits the correction table to those scores, and
`dag_lookahead` runs the rounds.
"""
