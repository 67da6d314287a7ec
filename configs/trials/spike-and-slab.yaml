# A spike-and-slab RBM: each binary unit h switches a normal one, the slab, on or off. All three blocks are drawn exactly.
data:
  generate: {type: planted, views: 1, factors: gaussian}
model:
  type: energy
  hidden: 6
  latent: [{name: slab, size: 6, unit: gaussian}]
  missing: mean-field
  parameters: [{name: W, shape: [v1, hidden]}, {name: c, shape: [1, hidden], init: zeros}]
  energy: -sum((v1 @ W) * slab * h, 1) - sum(c * h, 1)
  features: slab * h
train:
  optimizer: {type: adam, rate: 0.01, schedule: cosine}
evaluate: [latents]
