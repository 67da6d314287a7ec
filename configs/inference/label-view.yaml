# The labels as a third view of the digits, which makes the harmonium a classifier.
seed: 1001
data:
  generate: {type: digits, styles: 40, test: 2}
  preprocess: [{type: resize, size: [14, 14]}]
model:
  type: dwh
  hidden: 64
  label_view: digit
evaluate:
  - {type: free-energy}
  - {type: knn}
