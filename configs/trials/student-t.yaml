# A product of Student-t experts: no hidden units, and tails that the energy sets itself.
# The view is not affine, so its chains take Langevin steps; score matching needs none to train.
seed: 1
data:
  generate: {type: planted, views: 1, columns: 8, factors: gaussian}
  views:
    - {name: v1, unit: real}
model:
  type: energy
  hidden: 16
  parameters:
    - {name: J, shape: [v1, hidden], sd: 0.3}
    - {name: alpha, shape: [1, hidden], init: zeros}
  define:
    - {name: response, formula: v1 @ J}
  energy: sum((0.5 + exp(alpha)) * log1p(response^2 / 2), 1)
  features: response
train:
  solver: {type: score-matching, noise: 0.05}
  optimizer: {type: adam, rate: 0.01, schedule: cosine}
evaluate:
  - {type: loglik, steps: 2000}
  - {type: pseudo-likelihood}
