precision: float64
data:
  views:
    - {name: left, train: left.csv, preprocess: [standardize, balance]}
    - {name: right, train: right.csv, preprocess: [min-max]}
output: {report: false}
model: {type: sa-mvh, hidden: 3}
train: {epochs: 150, batch: 1, checkpoint: 30s, solver: {type: cd, persistent: true}}
