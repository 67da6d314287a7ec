# What it costs to lose 30% of the (row, view) pairs of mfeat, when they are inferred and when they are filled with zeros.
# With complete data, pix is also predicted from the other five views. Needs `harmonium fetch mfeat`.
extends: ../mfeat.yaml
evaluate:
  - {type: knn}
variants:
  - {name: inferred, set: ["data.hide.views=0.3"]}
  - {name: zeros, set: ["data.hide.views=0.3", "data.preprocess=[standardize, fill]"]}
  - {name: complete, set: ["evaluate=[knn, {type: predict, target: pix}]"]}
sweep:
  - {key: seed, range: [1001, 1005]}
