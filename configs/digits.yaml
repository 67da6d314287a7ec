# SA-MVH sorts the strokes that noisy Arabic and Roman digits share from each view's own line noise.
seed: 1
data:
  generate: digits
model:
  type: sa-mvh
  hidden: 200
evaluate:
  - {type: lines}
