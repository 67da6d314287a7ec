# Planted factors that are Gaussian: SA-MVH with Gaussian hidden units and every other default, beside group factor analysis.
data:
  generate: {type: planted, factors: gaussian}
model: {type: sa-mvh, hidden_unit: gaussian}
evaluate: [structure, latents]
variants:
  - {name: sa-mvh}
  - {name: gfa, set: [model.type=gfa]}
sweep:
  - {key: data.generate.views, values: [3, 4, 5]}
  - {key: seed, range: [1001, 1005]}
summary:
  metrics: [structure.f1, units.dead, latents.mean, stability]
