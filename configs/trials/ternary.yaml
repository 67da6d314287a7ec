# A hidden unit that is -1, 0 or +1, declared by its values and a base measure that favours 0.
# Seven such units have 3^7 states, so the held-out likelihood is exact.
seed: 1
data:
  generate: {type: planted, views: 3, factors: gaussian}
model:
  type: dwh
  hidden: 7
  hidden_unit: {type: finite, support: [-1, 0, 1], log_base: "-abs(x)"}
train:
  optimizer: {type: adam, rate: 0.01, schedule: cosine}
evaluate:
  - {type: loglik}
  - {type: variance}
