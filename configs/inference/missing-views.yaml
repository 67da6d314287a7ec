# What it costs to lose 30% of the (row, view) pairs of mfeat, when they are inferred and when they are filled with zeros.
# With complete data, pix is also predicted from the other five views. Needs `harmonium fetch mfeat`.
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
  - {type: knn}
variants:
  - {name: inferred, set: ["data.hide.views=0.3"]}
  - {name: zeros, set: ["data.hide.views=0.3", "data.preprocess=[standardize, fill]"]}
  - {name: complete, set: ["evaluate=[knn, {type: predict, target: pix}]"]}
sweep:
  - {key: seed, range: [1001, 1005]}
