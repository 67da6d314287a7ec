# Do photographs of other things help to tell an elephant from a rhino? Needs `harmonium fetch photos caltech101`.
extends: photos-to-caltech101.yaml
data:
  views:
    - name: image
      # Shrunk, so that a patch holds about as much of a scene as one of the labelled images does.
      unlabeled: {path: photos, preprocess: [grey, {type: resize, factor: 0.333}]}
      train:
        path: caltech101
        classes: [elephant, rhino]
        per_class: 50
        preprocess: [grey, {type: resize, size: [64, 64]}]
evaluate:
  - {name: raw, type: svm, kernel: linear, labels: [5, 15], per_class: true, draws: 20, features: [raw]}
  - name: pca
    type: svm
    kernel: linear
    labels: [5, 15]
    per_class: true
    draws: 20
    features: [{type: pca, components: 63, patches: {size: 8, stride: 2, pool: [2, 2]}}]
  - {name: codes, type: svm, kernel: linear, labels: [5, 15], per_class: true, draws: 20, features: [model]}
  - {name: joined, type: svm, kernel: linear, labels: [5, 15], per_class: true, draws: 20, features: [raw, model]}
