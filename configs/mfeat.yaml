# SA-MVH on six real views of handwritten digits, scored by nearest neighbours. Needs `harmonium fetch mfeat`.
seed: 1
data:
  views:
    - {name: fac, unit: gaussian, train: {path: mfeat/mfeat-fac.csv, columns: "0:-1", header: true}}
    - {name: fou, unit: gaussian, train: {path: mfeat/mfeat-fou.csv, columns: "0:-1", header: true}}
    - {name: kar, unit: gaussian, train: {path: mfeat/mfeat-kar.csv, columns: "0:-1", header: true}}
    - {name: mor, unit: gaussian, train: {path: mfeat/mfeat-mor.csv, columns: "0:-1", header: true}}
    - {name: pix, unit: gaussian, train: {path: mfeat/mfeat-pix.csv, columns: "0:-1", header: true}}
    - {name: zer, unit: gaussian, train: {path: mfeat/mfeat-zer.csv, columns: "0:-1", header: true}}
  preprocess: [standardize]
  labels: {train: {path: mfeat/mfeat-fou.csv, columns: "-1", header: true}}
  split: {test: 0.5}
model:
  type: sa-mvh
  hidden: 100
evaluate:
  - {type: knn, k: [10, 30]}
