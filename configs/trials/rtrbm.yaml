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
  penalties: [{type: l2, of: W, weight: 0.0001}, {type: l2, of: A_r_notes, weight: 0.0001}]
train:
  epochs: 40
  solver: {type: cd, k: 10}
  optimizer: {type: adam, rate: 0.01, schedule: cosine}
evaluate: [{type: loglik, within: 0.25, train_rows: 250}]
