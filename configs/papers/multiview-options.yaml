# Which of SA-MVH's options help on real views? It shows validation rows only, of seeds that multiview.yaml does not report. Needs `harmonium fetch multiview-mat`.
extends: ../wikipedia.yaml
precision: float32
data:
  split: {validation: 0.3}
model: {hidden: 30, hidden_unit: bernoulli, features: pre-activations}
train: {epochs: 50}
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
