# Atoms from whole digits code whole letters, for linear, Gaussian and Fisher kernels. Needs `harmonium fetch mnist ocr-letters`.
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
  hidden: 512
train:
  epochs: 10
evaluate:
  - {name: raw, type: svm, kernel: linear, labels: [100, 500, 1000], features: [raw]}
  - {name: pca, type: svm, kernel: linear, labels: [100, 500, 1000], features: [{type: pca, components: 120}]}
  - {name: codes, type: svm, kernel: linear, labels: [100, 500, 1000], features: [model]}
  - {name: joined, type: svm, kernel: linear, labels: [100, 500, 1000], features: [raw, model]}
  - {name: raw-gaussian, type: svm, kernel: gaussian, labels: [100, 500, 1000], features: [raw]}
  - {name: fisher, type: svm, kernel: fisher, labels: [100, 500, 1000]}
  - {name: fisher-cosine, type: svm, kernel: fisher-cosine, labels: [100, 500, 1000]}
