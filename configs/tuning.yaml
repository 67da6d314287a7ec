# Tunes a harmonium by random draws and successive halving. Needs `harmonium fetch density/nltcs`.
seed: 1
data:
  views:
    - name: answers
      unit: bernoulli
      train: density/nltcs/nltcs.train.data
      validation: density/nltcs/nltcs.valid.data
      test: density/nltcs/nltcs.test.data
model:
  type: efh
  penalties: [{type: l2, of: W}]
train:
  epochs: 27 # the budget of the last round
  solver: {type: cd, persistent: true}
  optimizer: {type: adam, schedule: linear}
evaluate: [loglik]
tune:
  - {key: train.optimizer.rate, log_uniform: [1e-4, 0.3]}
  - {key: model.penalties.0.weight, log_uniform: [1e-6, 0.1]}
  - {key: model.hidden, uniform: [4, 40]}
choose: {by: validation.loglik, draws: 27, halving: 3}
summary: {metrics: [loglik, loglik.test.se, loglik.test.independent, validation.loglik]}
