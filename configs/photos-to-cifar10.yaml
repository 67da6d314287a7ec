# Atoms from patches of eight photographs; their pooled codes classify grey CIFAR-10. Needs `harmonium fetch photos cifar10`.
seed: 1001
data:
  views:
    - name: image
      # Shrunk, so that a patch holds about as much of a scene as one of the labelled images does.
      unlabeled: {path: photos, preprocess: [grey, {type: resize, factor: 0.333}]}
      train: {path: cifar10/data_batch_1.bin, limit: 3000, preprocess: [grey]}
      test: {path: cifar10/test_batch.bin, limit: 3000, preprocess: [grey]}
model:
  type: sparse-coding
  hidden: 128
  beta: 0.3
  patches: {size: 8, stride: 2, pool: [2, 2]}
evaluate:
  - {name: raw, type: svm, kernel: linear, labels: [100, 500, 1000], features: [raw]}
  - name: pca
    type: svm
    kernel: linear
    labels: [100, 500, 1000]
    features: [{type: pca, components: 63, patches: {size: 8, stride: 2, pool: [2, 2]}}]
  - {name: codes, type: svm, kernel: linear, labels: [100, 500, 1000], features: [model]}
  - {name: joined, type: svm, kernel: linear, labels: [100, 500, 1000], features: [raw, model]}
