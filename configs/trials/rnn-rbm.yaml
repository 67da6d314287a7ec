# An RNN-RBM of Bach's chorales: a gated recurrent network sets the biases of each chord's RBM. Needs `harmonium fetch polyphonic`.
data:
  views:
    - name: notes
      train: {path: polyphonic/JSB_Chorales.mat, key: traindata}
      validation: {path: polyphonic/JSB_Chorales.mat, key: validdata}
      test: {path: polyphonic/JSB_Chorales.mat, key: testdata}
model:
  type: energy
  center: true
  states: [{name: r, size: 100, next: "r + sigmoid(drive[:, r:]) * (tanh(drive[:, :r]) - r)"}]
  define: [{name: drive, formula: "concat(notes, r) @ A + a"}]
  parameters:
    - {name: A, shape: [188, 200], sd: 0.1}
    - {name: a, shape: [1, 200], init: zeros}
    - {name: W, shape: [notes, hidden], sd: 0.01}
    - {name: U, shape: [r, hidden], sd: 0.01}
    - {name: V, shape: [r, notes], sd: 0.01}
    - {name: b, shape: [1, notes], init: data}
    - {name: c, shape: [1, hidden], init: zeros}
  energy: -sum((notes @ W + r @ U + c) * h, 1) - sum((r @ V + b) * notes, 1)
  penalties: [{formula: "sum(W^2) + sum(U^2) + sum(V^2) + sum(A^2)", weight: 0.0003}]
train:
  epochs: 40
  solver: {type: cd, k: 10}
  optimizer: {type: adam, rate: 0.01, schedule: cosine}
evaluate: [{type: loglik, within: 0.25, train_rows: 250}]
