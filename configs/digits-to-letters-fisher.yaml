# Atoms from whole digits code whole letters, for linear, Gaussian and Fisher kernels. Needs `harmonium fetch mnist ocr-letters`.
seed: 1001
data:
  views:
    - name: image
      unlabeled: {path: mnist/t10k-images-idx3-ubyte.gz, limit: 5000}
      # The 16×8 letters are given the digits' layout: 20×20 inside 28×28.
      train:
        path: ocr-letters/train_struct.txt
        shape: [16, 8]
        limit: 2500
        preprocess: [{type: resize, size: [20, 20]}, {type: pad, size: [28, 28]}]
      test:
        path: ocr-letters/test_struct.txt
        shape: [16, 8]
        limit: 2500
        preprocess: [{type: resize, size: [20, 20]}, {type: pad, size: [28, 28]}]
model:
  type: sparse-coding
  hidden: 512
  beta: 0.3
train:
  epochs: 10
evaluate:
  - {name: raw, type: svm, kernel: linear, labels: [100, 500], draws: 3, features: [raw]}
  - {name: pca, type: svm, kernel: linear, labels: [100, 500], draws: 3, features: [{type: pca, components: 120}]}
  - {name: codes, type: svm, kernel: linear, labels: [100, 500], draws: 3, features: [model]}
  - {name: joined, type: svm, kernel: linear, labels: [100, 500], draws: 3, features: [raw, model]}
  - {name: raw-gaussian, type: svm, kernel: gaussian, labels: [100, 500], draws: 3, features: [raw]}
  - {name: fisher, type: svm, kernel: fisher, labels: [100, 500], draws: 3}
  - {name: fisher-cosine, type: svm, kernel: fisher-cosine, labels: [100, 500], draws: 3}
