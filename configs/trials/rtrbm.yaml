# A recurrent temporal RBM of Bach's chorales: each chord is given the last one's hidden means. Needs `harmonium fetch polyphonic`.
data:
  views:
    - name: notes
      train: {path: polyphonic/JSB_Chorales.mat, key: traindata}
      validation: {path: polyphonic/JSB_Chorales.mat, key: validdata}
      test: {path: polyphonic/JSB_Chorales.mat, key: testdata}
model:
  type: efh
  recurrent: true
  # The weights from the past overfit first, so they pay the most.
  penalties: [{type: l2, of: W_notes, weight: 0.00007}, {type: l2, of: W_r, weight: 0.0007}, {type: l2, of: A_r_notes, weight: 0.0002}]
train:
  epochs: 120
  solver: {type: cd, k: 20}
  optimizer: {type: adam, rate: 0.01, schedule: cosine}
evaluate: [{type: loglik, within: 0.25, train_rows: 250}]
