# SA-MVH paper, Fig. 1, which it does not test: one planted factor for each subset of 3, 4 or 5 views. Every model has its defaults.
data:
  generate: {type: planted}
model: {type: sa-mvh}
evaluate: [structure, latents]
variants:
  # There are 7, 15 and 31 factors, so some units are surplus. MVH gets one unit for each view alone, which is right.
  - {name: 3-views, set: [data.generate.views=3, model.hidden=10, model.specific=0.1]}
  - {name: 4-views, set: [data.generate.views=4, model.hidden=20, model.specific=0.05]}
  - {name: 5-views, set: [data.generate.views=5, model.hidden=40, model.specific=0.025]}
sweep:
  - {key: model.type, values: [dwh, mvh, sa-mvh]}
  - {key: seed, range: [1001, 1005]}
summary:
  metrics: [structure.f1, structure.switches.f1, latents.mean, stability]
