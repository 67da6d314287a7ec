# A variational autoencoder of digits. The loss is minus the evidence lower bound, in nats a row.
data:
  generate: {type: digits, styles: 40, test: 2}
model:
  type: loss
  hidden: 16
  parameters:
    - {name: A, shape: [arabic, 100]}
    - {name: B, shape: [100, 32], sd: 0.01}
    - {name: C, shape: [hidden, 100]}
    - {name: D, shape: [100, arabic]}
    - {name: b, shape: [1, arabic], init: zeros}
  define:
    - {name: posterior, formula: "tanh(arabic @ A) @ B"}
    - {name: mu, formula: "posterior[:, :hidden]"}
    - {name: log_sd, formula: "posterior[:, hidden:]"}
    - {name: logits, formula: "tanh((mu + exp(log_sd) * normal(mu)) @ C) @ D + b"}
  loss: sum(softplus(logits) - arabic * logits, 1) + sum((mu^2 + exp(2 * log_sd) - 1) / 2 - log_sd, 1)
  features: mu
evaluate: [loss, {type: knn, k: 10}]
