# A factored three-way model: each factor multiplies a filter of the Arabic digit, one of the Roman digit, and the
# hidden units' gate. The energy is affine in each block alone, so all three are drawn exactly, in turn.
seed: 1
data:
  generate: {type: digits, styles: 40, test: 2, lines: 0}
  preprocess: [{type: resize, size: [14, 14]}, {type: binarize, threshold: 0.3}]
model:
  type: energy
  hidden: 32
  center: true
  parameters:
    - {name: U, shape: [arabic, 48]}
    - {name: V, shape: [roman, 48]}
    - {name: P, shape: [hidden, 48]}
    - {name: w, shape: [1, 48], init: zeros}
    - {name: a, shape: [1, arabic], init: data}
    - {name: b, shape: [1, roman], init: data}
    - {name: c, shape: [1, hidden], init: zeros}
  define:
    - {name: factors, formula: (arabic @ U) * (roman @ V)}
  energy: -sum(factors * (h @ P + w), 1) - sum(a * arabic, 1) - sum(b * roman, 1) - sum(c * h, 1)
train:
  solver: {type: cd, persistent: true}
  optimizer: {type: adam, rate: 0.003, schedule: cosine}
evaluate:
  - {type: predict, target: roman}
  - {type: pseudo-likelihood}
