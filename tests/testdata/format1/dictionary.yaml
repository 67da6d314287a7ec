data:
  views:
    - {name: left, train: left.csv, preprocess: [standardize, balance]}
    - {name: right, train: right.csv, preprocess: [min-max]}
output: {report: false}
model: {type: sparse-coding, hidden: 3, beta: 0.2}
train: {epochs: 150, batch: 1, checkpoint: 30s, tolerance: 0}
