# The unit, the penalty, the function and the solver here exist only in this folder's program.
seed: 1
data:
  generate: {type: digits, styles: 20, repeats: 2, test: 1, lines: 0}
  preprocess: [{type: resize, size: [10, 10]}]
  views:
    - {name: arabic, unit: continuous-bernoulli}
    - {name: roman, unit: continuous-bernoulli}
model:
  type: dwh
  hidden: 10
  features: swish(arabic @ W_arabic + roman @ W_roman + c)
  penalties:
    - {type: pseudo-huber, of: W, delta: 0.5, weight: 0.001}
train:
  epochs: 100
  solver: {type: restarting, share: 0.1}
  optimizer: {type: adam, rate: 0.05}
evaluate:
  - {type: loglik}
