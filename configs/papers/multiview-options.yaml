# Which of SA-MVH's options help on real views? It shows validation rows only, of seeds that multiview.yaml does not report. Needs `harmonium fetch multiview-mat`.
precision: float32
data:
  bundle: multiview-mat/Wikipedia.mat
  views: [{name: image}, {name: text}]
  # Rows of one length give the views equal weight.
  preprocess: [sqrt, standardize, normalize, {type: scale, factor: 10}]
  split: {test: 0.5, validation: 0.3}
model: {type: sa-mvh, hidden: 30, switch_start: 0, penalties: [], features: pre-activations}
train:
  epochs: 50
  optimizer: {schedule: linear}
evaluate:
  - {type: knn, k: 10}
variants:
  - {name: raw-balanced, set: [model.type=raw, "data.preprocess=[standardize, balance]"]}
  - {name: raw, set: [model.type=raw]}
  - {name: pca, set: [model.type=pca]}
  - {name: means, set: [model.features=means]}
  - {name: pre-activations}
  - {name: shared-only, set: [model.shared_only=true]}
  - {name: learned-variances, set: ["data.views.*.unit=gaussian-variance"]}
  - {name: gaussian-hidden, set: [model.hidden_unit=gaussian]}
  - {name: gaussian-hidden-unit-rows, set: [model.hidden_unit=gaussian, "model.features=h / norm2(h, 1)"]}
  - {name: rectified-hidden, set: [model.hidden_unit=truncated-gaussian, model.features=means]}
sweep:
  - {key: seed, range: [1, 5]}
summary:
  metrics: [validation.knn.10]
