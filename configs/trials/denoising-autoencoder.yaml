# A denoising autoencoder with tied weights, which must rebuild digits that have lost three pixels in ten.
data:
  generate: {type: digits, styles: 40, test: 2}
model:
  type: loss
  hidden: 100
  parameters: [{name: W, shape: [arabic, hidden]}, {name: b, shape: [1, arabic], init: zeros}, {name: c, shape: [1, hidden], init: zeros}]
  define:
    - {name: kept, formula: "arabic * relu(sign(uniform(arabic) - 0.3)) / 0.7"}
    - {name: logits, formula: "sigmoid(kept @ W + c) @ T(W) + b"}
  loss: sum(softplus(logits) - arabic * logits, 1)
  features: sigmoid(arabic @ W + c)
evaluate: [loss, {type: knn, k: 10}]
