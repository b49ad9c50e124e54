defaults: [shared/anrmab, _self_]

title: "ANRMAB, Figure 2: learning curves"
notes:
  - The runs of Table 3. The table here gives the curves' ends, at 20 labels per class.
datasets: [citeseer, cora, pubmed]
score: final
figure: {_target_: graph_al.reproduce.figures.curves.Curves, error_bars: false}
