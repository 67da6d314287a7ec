# A recurrent SA-MVH of the lower and the upper voices of Bach's chorales. Needs `harmonium fetch polyphonic`.
data:
  views:
    - {name: low, train: {path: polyphonic/JSB_Chorales.mat, key: traindata, columns: "0:41"}}
    - {name: high, train: {path: polyphonic/JSB_Chorales.mat, key: traindata, columns: "41:88"}}
  split: {test: 0.1}
model: {type: sa-mvh, hidden: 50, switch_start: 0, recurrent: true}
train:
  epochs: 20
  optimizer: {type: adam, rate: 0.01, schedule: cosine}
evaluate: [{type: predict, target: high}]
