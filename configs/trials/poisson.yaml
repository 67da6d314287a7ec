# Word counts of the same 169 stories from three news sources, as Poisson units. Needs `harmonium fetch multiview-mat`.
seed: 1
data:
  bundle: multiview-mat/3-sources.mat
  views:
    - {name: view1, unit: poisson}
    - {name: view2, unit: poisson}
    - {name: view3, unit: poisson}
  split: {test: 0.3}
model:
  type: dwh
  hidden: 12
  features: pre-activations
  penalties:
    - {type: l2, of: W, weight: 0.01}
train:
  epochs: 100
  batch: 20
  optimizer: {type: adam, rate: 0.003, schedule: cosine}
evaluate:
  - {type: loglik}
  - {type: knn, k: 5}
