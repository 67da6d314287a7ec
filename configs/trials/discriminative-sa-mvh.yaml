# An SA-MVH trained to tell letters from their top and bottom halves. Needs `harmonium fetch ocr-letters`.
data:
  views:
    - name: top
      train: {path: ocr-letters/train_struct.txt, columns: "0:64", limit: 10000}
      test: {path: ocr-letters/test_struct.txt, columns: "0:64"}
    - name: bottom
      train: {path: ocr-letters/train_struct.txt, columns: "64:128"}
      test: {path: ocr-letters/test_struct.txt, columns: "64:128"}
model: {type: sa-mvh, switch_start: 0, label_view: letter}
train:
  epochs: 50
  solver: {type: discriminative, target: letter, generative: 0.05}
  optimizer: {type: adam, rate: 0.02, schedule: cosine}
evaluate: [free-energy]
