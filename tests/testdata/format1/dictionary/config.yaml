seed: 1
precision: float64
data:
  views:
    - name: left
      train:
        path: [../left.csv]
        transpose: false
        width: 0
        per_class: 0
        limit: 0
      preprocess: [{type: standardize, center: true, per: column}, balance]
    - name: right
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
  type: sparse-coding
  hidden: 3
  beta: 0.2
  non_negative: false
  start_atoms: data
train:
  epochs: 150
  batch: 1
  checkpoint: 30s
  engine: fast
  codes: {type: feature-sign, max_steps: 0, tolerance: 1e-06, rounds: 10000}
  atoms: {type: lagrange-dual, tolerance: 1e-06, max_steps: 50, relax: 1.8}
  tolerance: 0
output:
  csv: false
  report: false
