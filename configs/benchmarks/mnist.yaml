# An RBM of 500 units on binarised MNIST. Needs `harmonium fetch binary-mnist`.
seed: 1
data:
  views:
    - name: x
      shape: [28, 28]
      train: {path: binary-mnist/BinaryDataMNIST.mat, key: Bdata_train}
      test: {path: binary-mnist/BinaryDataMNIST.mat, key: Bdata_test}
model: {type: rbm, hidden: 500}
train: {epochs: 80, optimizer: {rate: 0.004}}
evaluate: [{type: loglik, steps: 10000, rounds: 1, reverse: true}]
