# SA-MVH paper, Fig. 6: three hidden units must find one shared and two view-specific sinusoids. Rates and weights were chosen on seeds 1 to 24.
data:
  generate: sinusoids
model: {type: sa-mvh, hidden: 3}
train:
  epochs: 100
  batch: 100
  optimizer: {rate: 0.3}
evaluate: [structure, latents]
variants:
  - {name: dwh, set: [model.type=dwh]}
  - {name: mvh, set: [model.type=mvh, model.specific=0.34]}
  - {name: sa-mvh-eq24, set: ["model.penalties=[{type: l1-l2, of: s, weight: -0.01}]"]}
  # With its sign turned, eq. 24 lets a switch cross zero.
  - {name: sa-mvh, set: [&turned "model.penalties=[{type: l1-l2, of: s, weight: 0.001}]"]}
  # What still fails has two units on one sinusoid. This prices the second moments between different units, over a batch of 100.
  - name: sa-mvh-decorrelated
    set:
      - *turned
      - 'model.penalties.1={weight: 5, formula: "sum((T(h - 0.5) @ (h - 0.5) / 100)^2) - sum(mean((h - 0.5)^2, 0)^2)"}'
  - name: dwh-decorrelated
    set:
      - model.type=dwh
      - 'model.penalties=[{weight: 5, formula: "sum((T(h - 0.5) @ (h - 0.5) / 100)^2) - sum(mean((h - 0.5)^2, 0)^2)"}]'
  - name: sa-mvh-gaussian
    set:
      - model.hidden_unit=gaussian
      - model.switch_start=0
      - "model.penalties=[{type: l2, of: W, weight: 0.005}, {type: gate-cost, weight: 0.02, start: 0.2}]"
      - "train.optimizer={rate: 0.05, rates: [{of: s, rate: 0.3}]}"
sweep:
  - {key: seed, range: [1001, 1020]}
summary:
  metrics: [structure.solved, latents.recovered, latents.mean]
