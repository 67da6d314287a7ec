# SA-MVH paper, Table II: nearest neighbours on features of GIST and HOG, with Caltech-101 for Caltech-256. Needs `harmonium fetch caltech101`.
extends: cifar10.yaml
data:
  # As in cifar10.yaml, after a projection that saves time.
  views:
    - name: gist
      unit: gaussian
      train: &pictures caltech101
      preprocess: [gist, standardize, {type: pca, components: 200}, {type: zca, epsilon: 3}, normalize, {type: scale, factor: 20}]
    - name: hog
      unit: gaussian
      train: *pictures
      preprocess: [hog, standardize, {type: pca, components: 200}, {type: zca, epsilon: 3}, normalize, {type: scale, factor: 20}]
  split: {test: 0.336, validation: 0.2} # The paper tests on 10,000 of 29,780.
train: {epochs: 50}
variants:
  - {name: raw, set: [model.type=raw], tune: &weights [{key: data.views.hog.preprocess.5.factor, values: [17, 24]}]}
  - {name: descriptors, set: [model.type=raw, "data.views.gist.preprocess=[gist]", "data.views.hog.preprocess=[hog]"]}
  - {name: pca-10, set: [model.type=pca, model.hidden=10], tune: *weights}
  - {name: sparse-filtering, set: [model.type=sparse-filtering, train.epochs=10], tune: *weights}
  - {name: efh-dwh, set: [model.type=dwh, train.optimizer.rate=0.005], tune: *weights}
  - {name: mvh, set: [model.type=mvh, train.optimizer.rate=0.005], tune: *weights}
  - {name: sa-mvh, tune: *weights}
  # As in the paper: standardised columns, and hidden means as the features. The rates and the penalty are our defaults.
  - name: sa-mvh-plain
    set:
      - "model={type: sa-mvh, hidden: 1000}"
      - data.views.gist.preprocess=[gist, standardize]
      - data.views.hog.preprocess=[hog, standardize]
      - train.optimizer=null
sweep:
  - {key: seed, range: [1001, 1002]}
