_target_: sklearn.pipeline.Pipeline
steps:
  - [scale, {_target_: sklearn.preprocessing.Normalizer}]
  - [svm, {_target_: sklearn.svm.LinearSVC, C: 10}]
