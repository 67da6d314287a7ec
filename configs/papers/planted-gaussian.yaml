# A recipe for planted factors that are Gaussian: Gaussian hidden units, weight decay to pin the scale of W, and a price for each open switch.
data:
  generate: {type: planted, factors: gaussian}
model:
  type: sa-mvh
  hidden_unit: gaussian
  switch_start: 0
  start_sd: 0.1
  penalties:
    - {type: l2, of: W, weight: 0.1}
    - {type: gate-cost, weight: 0.25, start: 0.2}
train:
  optimizer: {rate: 0.005, rates: [{of: s, rate: 0.03}]}
evaluate: [structure, latents]
variants:
  - {name: 3-views, set: [data.generate.views=3, model.hidden=10]}
  - {name: 4-views, set: [data.generate.views=4, model.hidden=20]}
  - {name: 5-views, set: [data.generate.views=5, model.hidden=40]}
sweep:
  - {key: seed, range: [1001, 1005]}
summary:
  metrics: [structure.f1, structure.switches.f1, latents.mean, stability]
