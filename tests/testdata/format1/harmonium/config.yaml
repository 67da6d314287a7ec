seed: 1
precision: float64
data:
  views:
    - name: left
      unit: gaussian
      train:
        path: [../left.csv]
        transpose: false
        width: 0
        per_class: 0
        limit: 0
      preprocess: [{type: standardize, center: true, per: column}, balance]
    - name: right
      unit: bernoulli
      train:
        path: [../right.csv]
        transpose: false
        width: 0
        per_class: 0
        limit: 0
      preprocess: [{type: min-max, clip: true, per: column}]
  split: {test: 0, validation: 0}
  hide: {views: 0, cells: 0}
model:
  type: sa-mvh
  hidden: 3
  penalties: [{type: l1-l2, of: s, weight: -0.01, start: 0.5}]
  hidden_unit: bernoulli
  center: true
  features: means
  shared_only: false
  missing: {method: gibbs, sweeps: 100, training: 3}
  biases: data
  switch_start: -2
train:
  epochs: 150
  batch: 1
  checkpoint: 30s
  engine: fast
  solver: {type: cd, k: 1, visible: sample, persistent: true}
  optimizer:
    type: momentum
    rate: 0.003
    rates: [{of: s, rate: 0.009}]
    schedule: constant
    momentum: 0.9
  shuffle: true
  convergence: {tolerance: 0, patience: 5}
output:
  csv: false
  report: false
