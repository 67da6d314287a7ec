# Digits to letters: do penalties other than the 1-norm give worse codes? Each weight is chosen on validation rows. Needs `harmonium fetch mnist ocr-letters`.
data:
  views:
    - name: image
      unlabeled: {path: mnist/t10k-images-idx3-ubyte.gz, limit: 2000}
      # The 16×8 letters are given the digits' layout: 20×20 inside 28×28.
      train:
        path: ocr-letters/train_struct.txt
        shape: [16, 8]
        limit: 1000
        preprocess: [{type: resize, size: [20, 20]}, {type: pad, size: [28, 28]}]
      test:
        path: ocr-letters/test_struct.txt
        shape: [16, 8]
        limit: 1500
        preprocess: [{type: resize, size: [20, 20]}, {type: pad, size: [28, 28]}]
  split: {validation: 0.5}
model:
  type: sparse-coding
  hidden: 64
  patches: {size: 8, stride: 4, pool: [2, 2], count: 3000, normalize: false}
train:
  epochs: 6
  codes: {type: feature-sign, tolerance: 1e-2}
evaluate:
  - {type: svm, kernel: linear, folds: 3}
variants:
  - name: l1
    tune: [{key: model.beta, values: [0.3, 1, 2]}]
  - name: l2
    set: ["model.beta=0", "model.penalties=[{type: l2}]"]
    tune: [{key: model.penalties.0.weight, values: [0.3, 1, 3]}]
  - name: elastic-net
    set: ["model.beta=0", "model.penalties=[{type: elastic-net}]"]
    tune: [{key: model.penalties.0.weight, values: [0.3, 1, 3]}]
  - name: l1-l2
    set: ["model.beta=0.2", "model.penalties=[{type: l1-l2}]"]
    tune: [{key: model.penalties.0.weight, values: [0.3, 1, 2]}]
  - name: log-sum
    set: ["model.beta=0", "model.penalties=[{type: log-sum, epsilon: 0.5}]"]
    tune: [{key: model.penalties.0.weight, values: [0.2, 0.5, 1.5]}]
choose: {by: svm}
sweep:
  - {key: seed, range: [1001, 1003]}
summary:
  metrics: [svm, nonzeros]
