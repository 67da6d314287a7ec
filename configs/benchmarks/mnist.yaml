# An RBM of 500 units on binarised MNIST. Needs `harmonium fetch binary-mnist`.
seed: 6001
data:
  views:
    - name: x
      shape: [28, 28]
      train: {path: binary-mnist/BinaryDataMNIST.mat, key: Bdata_train}
      test: {path: binary-mnist/BinaryDataMNIST.mat, key: Bdata_test}
model: {type: rbm, hidden: 500, penalties: [{type: l1, of: W, weight: 1e-5, start: 0.1}]}
train: {epochs: 170, optimizer: {rate: 0.004}}
evaluate: [{type: loglik, steps: 10000, rounds: 1, reverse: true}]
