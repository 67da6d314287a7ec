# Digits to letters: does the Fisher kernel of whole-image codes beat the usual kernels? Needs `harmonium fetch mnist ocr-letters`.
data:
  views:
    - name: image
      unlabeled: {path: mnist/t10k-images-idx3-ubyte.gz, limit: 3000}
      # The 16×8 letters are given the digits' layout: 20×20 inside 28×28.
      train:
        path: ocr-letters/train_struct.txt
        shape: [16, 8]
        limit: 2000
        preprocess: [{type: resize, size: [20, 20]}, {type: pad, size: [28, 28]}]
      test:
        path: ocr-letters/test_struct.txt
        shape: [16, 8]
        limit: 2000
        preprocess: [{type: resize, size: [20, 20]}, {type: pad, size: [28, 28]}]
model:
  type: sparse-coding
train:
  epochs: 10
evaluate:
  - {name: raw-gaussian, type: svm, labels: [500], draws: 1, folds: 3, kernel: gaussian, features: [raw]}
  - {name: linear, type: svm, labels: [500], draws: 1, folds: 3, kernel: linear}
  - {name: polynomial, type: svm, labels: [500], draws: 1, folds: 3, kernel: polynomial}
  - {name: gaussian, type: svm, labels: [500], draws: 1, folds: 3, kernel: gaussian}
  - {name: fisher, type: svm, labels: [500], draws: 1, folds: 3, kernel: fisher}
  - {name: fisher-cosine, type: svm, labels: [500], draws: 1, folds: 3, kernel: fisher-cosine}
variants:
  - {name: 256-atoms, set: ["model.hidden=256", "model.beta=0.3"]}
  - {name: 32-atoms, set: ["model.hidden=32", "model.beta=1"]}
sweep:
  - {key: seed, range: [1001, 1003]}
summary:
  metrics: [raw-gaussian.labels.500, linear.labels.500, polynomial.labels.500, gaussian.labels.500, fisher.labels.500, fisher-cosine.labels.500]
