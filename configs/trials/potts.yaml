# A Potts model of 60 pixels with seven grey levels each, all coupled in pairs, and fitted without a sampler. Needs `harmonium fetch mfeat`.
data:
  views:
    - name: x
      train: {path: mfeat/mfeat-pix.csv, columns: "90:150", header: true}
      preprocess: [one-hot]
      unit: {type: categorical, classes: 7}
  split: {test: 0.25}
model:
  type: energy
  parameters: [{name: J, shape: [x, x], init: zeros}, {name: b, shape: [1, x], init: data}]
  energy: -sum((x @ J / 2 + b) * x, 1)
  constraints: [{type: symmetric, of: J, block: 7}]
  penalties: [{type: l2, of: J, weight: 0.005}]
train:
  epochs: 20
  solver: pseudo-likelihood
  optimizer: {type: adam, rate: 0.01, schedule: cosine}
evaluate: [pseudo-likelihood]
