# SA-MVH paper, Table I: nearest neighbours on features of CIFAR-10's colour histograms and SIFT words. Needs `harmonium fetch cifar10`.
precision: float32
data:
  # Partial whitening and rows of one length help every model. The factors weigh the views against each other and the units' noise.
  views:
    - name: hsv
      unit: gaussian
      train: &train cifar10/data_batch_*.bin
      test: &test cifar10/test_batch.bin
      preprocess: [hsv-histogram, standardize, {type: zca, epsilon: 3}, normalize, {type: scale, factor: 12}]
    - name: sift
      unit: gaussian
      train: *train
      test: *test
      preprocess: [sift-words, standardize, {type: zca, epsilon: 3}, normalize, {type: scale, factor: 22}]
  split: {validation: 0.1}
model: {type: sa-mvh, hidden: 1000, switch_start: 0, penalties: [], features: pre-activations}
train:
  epochs: 10
  batch: 128
  optimizer: {rate: 0.02, schedule: linear}
evaluate:
  - {type: knn, k: [10, 30, 50, 70, 100]}
variants:
  - {name: raw, set: [model.type=raw], tune: &weights [{key: data.views.sift.preprocess.4.factor, values: [17, 24]}]}
  - {name: descriptors, set: [model.type=raw, "data.views.hsv.preprocess=[hsv-histogram]", "data.views.sift.preprocess=[sift-words]"]}
  - {name: pca-10, set: [model.type=pca, model.hidden=10], tune: *weights}
  - {name: sparse-filtering, set: [model.type=sparse-filtering, train.epochs=3], tune: *weights}
  # EFH and DWH are one model when their units and preprocessing agree. A gate of 1/2 quarters a step, so the models without gates get a quarter of the rate.
  - {name: efh-dwh, set: [model.type=dwh, train.optimizer.rate=0.005], tune: *weights}
  - {name: mvh, set: [model.type=mvh, train.optimizer.rate=0.005], tune: *weights}
  - {name: sa-mvh, tune: *weights}
  # As in the paper: standardised columns, and hidden means as the features. The rates and the penalty are our defaults.
  - name: efh-dwh-plain
    set:
      - "model={type: dwh, hidden: 1000}"
      - &hsv data.views.hsv.preprocess=[hsv-histogram, standardize]
      - &sift data.views.sift.preprocess=[sift-words, standardize]
      - &rates train.optimizer=null
  - {name: mvh-plain, set: ["model={type: mvh, hidden: 1000}", *hsv, *sift, *rates]}
  - {name: sa-mvh-plain, set: ["model={type: sa-mvh, hidden: 1000}", *hsv, *sift, *rates]}
sweep:
  - {key: seed, range: [1001, 1003]}
choose: {by: knn.30}
summary:
  metrics: [knn.10, knn.30, knn.50, knn.70, knn.100]
