# AIS against the exact likelihood, for 16 hidden units trained on handwritten letters. Needs `harmonium fetch ocr-letters`.
seed: 1001
data:
  views:
    - name: pixels
      unit: bernoulli
      train: {path: ocr-letters/train_struct.txt.gz, limit: 5000}
      test: {path: ocr-letters/test_struct.txt.gz, limit: 5000}
model:
  type: efh
  hidden: 16
evaluate:
  - {type: loglik, name: exact}
  - {type: loglik, name: ais, method: ais}
