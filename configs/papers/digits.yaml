# SA-MVH paper, Figs. 7 to 9: filters for noisy Arabic and Roman digits. Each run's report.html draws them.
extends: ../digits.yaml
train: {epochs: 20, batch: 100}
variants:
  - {name: efh, set: [model.type=efh]}
  - {name: sa-mvh}
  # The paper's settings to the letter, with gradients averaged over the batch: no centring, and eq. 24 from the first step.
  - name: sa-mvh-literal
    set:
      - &uncentred model.center=false
      - &eq24 model.penalties.0.start=0
      - train.optimizer.rate=0.001
      - train.epochs=200
  # The same if the paper summed them, which makes the rate 100 times as large, and the penalty a hundredth.
  - {name: sa-mvh-summed, set: [*uncentred, *eq24, train.optimizer.rate=0.1, model.penalties.0.weight=-0.0001]}
sweep:
  - {key: seed, values: [1001]}
summary:
  metrics: [units.shared, units.specific.roman, units.specific.arabic, units.dead, lines.shared, lines.specific.roman, lines.specific.arabic, lines.all]
