# A second SA-MVH on the features of the first, for the top and bottom halves of letters. Needs `harmonium fetch ocr-letters`.
data:
  views:
    - name: top
      train: {path: ocr-letters/train_struct.txt, columns: "0:64", limit: 10000}
      test: {path: ocr-letters/test_struct.txt, columns: "0:64"}
    - name: bottom
      train: {path: ocr-letters/train_struct.txt, columns: "64:128"}
      test: {path: ocr-letters/test_struct.txt, columns: "64:128"}
model:
  type: stack
  layers:
    - name: low
      model: {type: sa-mvh, switch_start: 0}
      train: {epochs: 50, optimizer: {type: adam, rate: 0.01, schedule: cosine}}
    - name: high
      model: {type: sa-mvh, switch_start: 2}
      train: {epochs: 50, optimizer: {type: adam, rate: 0.003, schedule: cosine}}
evaluate: [{type: knn, k: 10}]
