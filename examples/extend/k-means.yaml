# The model, the first evaluator and the second preprocessing step here exist only in this folder's program.
seed: 1
data:
  generate: {type: digits, styles: 20, repeats: 2, test: 1, lines: 0}
  preprocess: [{type: resize, size: [10, 10]}, median-center]
model: {type: k-means, hidden: 40}
train: {epochs: 5}
evaluate: [activity, {type: knn, k: 1}]
