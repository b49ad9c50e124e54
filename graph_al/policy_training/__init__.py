"""Train query strategies by simulating active learning on labelled source graphs.

`base.Trainable` is the interface. The DAG paper's methods (Hu et al., 2019) are `dag_single`,
`dag_joint` and `dag_distill`, which share the loop in `reinforce`; equation numbers in this package
refer to that paper. `gpa` and `age_tuned` train two rivals, and `correction` trains the pretrained
policy. Results are cached on disk by their settings, data and code.
"""
