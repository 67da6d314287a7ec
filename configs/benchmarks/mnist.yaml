# An RBM of 500 units on binarised MNIST. Needs `harmonium fetch binary-mnist`.
seed: 7001
data:
  views:
    - name: x
      shape: [28, 28]
      train: {path: binary-mnist/BinaryDataMNIST.mat, key: Bdata_train}
      test: {path: binary-mnist/BinaryDataMNIST.mat, key: Bdata_test}
model: {type: rbm, hidden: 500}
train: {epochs: 120}
evaluate: [{type: loglik, steps: 30000, rounds: 1, reverse: true}]
