# Atoms from patches of handwritten digits; their pooled codes classify letters. Needs `harmonium fetch mnist ocr-letters`.
seed: 1001
data:
  views:
    - name: image
      unlabeled: mnist/t10k-images-idx3-ubyte.gz
      # The 16×8 letters are given the digits' layout: 20×20 inside 28×28.
      train:
        path: ocr-letters/train_struct.txt
        shape: [16, 8]
        limit: 5000
        preprocess: [{type: resize, size: [20, 20]}, {type: pad, size: [28, 28]}]
      test:
        path: ocr-letters/test_struct.txt
        shape: [16, 8]
        limit: 5000
        preprocess: [{type: resize, size: [20, 20]}, {type: pad, size: [28, 28]}]
model:
  type: sparse-coding
  hidden: 64
  beta: 1
  patches: {size: 8, stride: 2, pool: [2, 2], normalize: false}  # ink has one contrast already
evaluate:
  - {name: raw, type: svm, kernel: linear, labels: [100, 500, 1000], features: [raw]}
  - {name: pca, type: svm, kernel: linear, labels: [100, 500, 1000], features: [{type: pca, components: 120}]}
  - {name: codes, type: svm, kernel: linear, labels: [100, 500, 1000], features: [model]}
  - {name: joined, type: svm, kernel: linear, labels: [100, 500, 1000], features: [raw, model]}
