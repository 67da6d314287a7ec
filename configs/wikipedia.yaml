# An SA-MVH that beats balanced raw features on Wikipedia's pictures and texts. Needs `harmonium fetch multiview-mat`.
seed: 1
data:
  bundle: multiview-mat/Wikipedia.mat
  views: [{name: image}, {name: text}]
  # Rows of one length give the views equal weight.
  preprocess: [sqrt, standardize, normalize, {type: scale, factor: 10}]
  split: {test: 0.5}
model: {type: sa-mvh, hidden: 15, hidden_unit: gaussian, switch_start: 0, penalties: []}
train:
  epochs: 100
  optimizer: {schedule: linear}
evaluate:
  - {type: knn, k: 10}
