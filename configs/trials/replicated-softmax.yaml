# Replicated softmax: word counts of news stories, given each story's length. Needs `harmonium fetch multiview-mat`.
data:
  views: [{name: words, unit: multinomial, train: {path: multiview-mat/3-sources.mat, key: "X{1}"}}]
  labels: {train: {path: multiview-mat/3-sources.mat, key: "Y"}}
  split: {test: 0.3}
model: {type: efh, hidden: 8, penalties: [{type: l2, of: W, weight: 0.02}]}
train:
  epochs: 100
  batch: 20
  optimizer: {type: adam, rate: 0.003, schedule: cosine}
evaluate: [loglik, {type: knn, k: 5}]
