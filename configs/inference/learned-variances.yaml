# Predicts mfeat's pix from its other five views, with a learned variance for each column and Gaussian hidden units.
# Such a model is jointly Gaussian, so mean field finds its means exactly. Needs `harmonium fetch mfeat`.
extends: ../mfeat.yaml
seed: 1001
data:
  views:
    - {name: fac, unit: gaussian-variance, train: {path: mfeat/mfeat-fac.csv, columns: "0:-1", header: true}}
    - {name: fou, unit: gaussian-variance, train: {path: mfeat/mfeat-fou.csv, columns: "0:-1", header: true}}
    - {name: kar, unit: gaussian-variance, train: {path: mfeat/mfeat-kar.csv, columns: "0:-1", header: true}}
    - {name: mor, unit: gaussian-variance, train: {path: mfeat/mfeat-mor.csv, columns: "0:-1", header: true}}
    - {name: pix, unit: gaussian-variance, train: {path: mfeat/mfeat-pix.csv, columns: "0:-1", header: true}}
    - {name: zer, unit: gaussian-variance, train: {path: mfeat/mfeat-zer.csv, columns: "0:-1", header: true}}
model:
  type: dwh
  hidden_unit: gaussian
  missing: {method: mean-field, sweeps: 300}
train:
  optimizer: {type: adam, rate: 0.003, schedule: cosine}
evaluate:
  - {type: predict, target: pix}
