# An RBM of each chord of Bach's chorales, given the two before it. Needs `harmonium fetch polyphonic`.
data:
  views:
    - name: notes
      train: {path: polyphonic/JSB_Chorales.mat, key: traindata}
      validation: {path: polyphonic/JSB_Chorales.mat, key: validdata}
      test: {path: polyphonic/JSB_Chorales.mat, key: testdata}
    - {name: past, lags: {of: notes, steps: [1, 2]}}
model:
  type: efh
  penalties: [{type: l2, of: W, weight: 0.0002}, {type: l2, of: A_past_notes, weight: 0.0002}]
train:
  epochs: 40
  solver: {type: cd, k: 10}
  optimizer: {type: adam, rate: 0.01, schedule: cosine}
evaluate: [{type: loglik, within: 0.25, train_rows: 250}]
