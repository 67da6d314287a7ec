# Atoms from patches of eight photographs; their pooled codes classify Caltech-101. Needs `harmonium fetch photos caltech101`.
extends: photos-to-cifar10.yaml
data:
  views:
    - name: image
      # Shrunk, so that a patch holds about as much of a scene as one of the labelled images does.
      unlabeled: {path: photos, preprocess: [grey, {type: resize, factor: 0.333}]}
      train:
        path: caltech101
        per_class: 50
        preprocess: [grey, {type: resize, size: [64, 64]}]
  split: {test: 0.5}
evaluate:
  - {name: raw, type: svm, kernel: linear, labels: [5, 15], per_class: true, features: [raw]}
  - name: pca
    type: svm
    kernel: linear
    labels: [5, 15]
    per_class: true
    features: [{type: pca, components: 63, patches: {size: 8, stride: 2, pool: [2, 2]}}]
  - {name: codes, type: svm, kernel: linear, labels: [5, 15], per_class: true, features: [model]}
  - {name: joined, type: svm, kernel: linear, labels: [5, 15], per_class: true, features: [raw, model]}
