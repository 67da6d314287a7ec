# Self-taught learning with no files: atoms from patches of printed letters; their pooled codes classify noisy digits.
seed: 1001
data:
  generate: letters-to-digits
model:
  type: sparse-coding
  hidden: 64
  beta: 1
  patches: {size: 8, stride: 2, pool: [2, 2], count: 10000}
train:
  epochs: 20
evaluate:
  - {name: raw, type: svm, kernel: linear, labels: [50, 200], features: [raw]}
  - name: pca
    type: svm
    kernel: linear
    labels: [50, 200]
    features: [{type: pca, components: 63, patches: {size: 8, stride: 2, pool: [2, 2]}}]
  - {name: codes, type: svm, kernel: linear, labels: [50, 200], features: [model]}
  - {name: joined, type: svm, kernel: linear, labels: [50, 200], features: [raw, model]}
