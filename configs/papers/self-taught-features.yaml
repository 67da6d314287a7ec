# Digits to letters: raw pixels, PCA, codes and both, under an SVM and GDA, for several kinds of code. Needs `harmonium fetch mnist ocr-letters`.
data:
  views:
    - name: image
      unlabeled: mnist/t10k-images-idx3-ubyte.gz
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
  hidden: 64
  beta: 1
  patches: {size: 8, stride: 2, pool: [2, 2], count: 10000, normalize: false}
train:
  epochs: 10
evaluate:
  - {name: svm-raw, type: svm, kernel: linear, labels: [500], draws: 1, features: [raw]}
  - {name: svm-pca, type: svm, kernel: linear, labels: [500], draws: 1, features: [{type: pca, components: 120}]}
  - {name: svm-codes, type: svm, kernel: linear, labels: [500], draws: 1, features: [model]}
  - {name: svm-joined, type: svm, kernel: linear, labels: [500], draws: 1, features: [raw, model]}
  - {name: gda-raw, type: gda, labels: [500], draws: 1, features: [raw]}
  - {name: gda-pca, type: gda, labels: [500], draws: 1, features: [{type: pca, components: 120}]}
  - {name: gda-codes, type: gda, labels: [500], draws: 1, features: [model]}
  - {name: gda-joined, type: gda, labels: [500], draws: 1, features: [raw, model]}
variants:
  - {name: learned-patches}
  - {name: random-patches, set: ["model.start_atoms=random", "train.epochs=0"]}
  - {name: whole-images, set: ["model.patches=null", "model.hidden=256", "model.beta=0.3", "data.views.0.unlabeled={path: mnist/t10k-images-idx3-ubyte.gz, limit: 3000}"]}
sweep:
  - {key: seed, range: [1001, 1003]}
summary:
  metrics: [svm-raw.labels.500, svm-pca.labels.500, svm-codes.labels.500, svm-joined.labels.500, gda-raw.labels.500, gda-pca.labels.500, gda-codes.labels.500, gda-joined.labels.500]
