# The comparison of multiview.yaml, on the six views of mfeat. Needs `harmonium fetch mfeat`.
precision: float32
data:
  views:
    - {name: fac, unit: gaussian, train: {path: mfeat/mfeat-fac.csv, columns: "0:-1", header: true}}
    - {name: fou, unit: gaussian, train: {path: mfeat/mfeat-fou.csv, columns: "0:-1", header: true}}
    - {name: kar, unit: gaussian, train: {path: mfeat/mfeat-kar.csv, columns: "0:-1", header: true}}
    - {name: mor, unit: gaussian, train: {path: mfeat/mfeat-mor.csv, columns: "0:-1", header: true}}
    - {name: pix, unit: gaussian, train: {path: mfeat/mfeat-pix.csv, columns: "0:-1", header: true}}
    - {name: zer, unit: gaussian, train: {path: mfeat/mfeat-zer.csv, columns: "0:-1", header: true}}
  labels: {train: {path: mfeat/mfeat-fou.csv, columns: "-1", header: true}}
  split: {test: 0.5, validation: 0.3}
model: {type: sa-mvh, hidden_unit: gaussian, switch_start: 0, penalties: []}
train:
  epochs: 50
  optimizer: {schedule: linear}
evaluate:
  - {type: knn, k: 10}
variants:
  - {name: raw-balanced, set: [model.type=raw, "data.preprocess=[standardize, balance]"]}
  # Every other row has four candidates. The `pca` step only rotates a view, and drops the directions that few rows cannot fill.
  - name: raw
    set: [model.type=raw]
    tune:
      - key: data.preprocess
        values:
          - &balanced [standardize, balance, pca]
          - &unit-rows [sqrt, standardize, pca, normalize, {type: scale, factor: 10}]
          - [standardize]
          - [sqrt, normalize]
  - name: pca
    set: [model.type=pca]
    tune: &candidates
      - {key: data.preprocess, values: [*balanced, *unit-rows]}
      - {key: model.hidden, values: [15, 50]}
  - {name: cca, set: [model.type=cca], tune: *candidates}
  - {name: sparse-filtering, set: [model.type=sparse-filtering, train.epochs=50], tune: *candidates}
  - {name: efh-dwh, set: [model.type=dwh], tune: *candidates}
  - {name: mvh, set: [model.type=mvh], tune: *candidates}
  - {name: sa-mvh, tune: *candidates}
sweep:
  - {key: seed, range: [1001, 1005]}
choose: {by: knn.10}
summary:
  metrics: [knn.10]
