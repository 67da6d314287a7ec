# A dictionary whose atoms choose their views, on planted sparse factors, beside one with no such penalty.
data:
  generate: {type: planted, factors: sparse, views: 3}
model:
  type: sparse-coding
  hidden: 10
  penalties: [{type: groups, of: B, weight: 0.5}]
evaluate: [structure, latents]
variants:
  - {name: groups}
  - {name: 20-atoms, set: [model.hidden=20, model.penalties.0.weight=1]}
  - {name: no-penalty, set: [model.penalties.0.weight=0]}
sweep:
  - {key: seed, range: [1001, 1010]}
summary:
  metrics: [structure.f1, latents.mean]
