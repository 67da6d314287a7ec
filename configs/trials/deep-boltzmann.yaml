# A deep Boltzmann machine of letters, beside the same model without its top layer. Needs `harmonium fetch density/ocr_letters`.
data:
  views:
    - name: x
      train: {path: density/ocr_letters/ocr_letters.train.data, limit: 10000}
      validation: {path: density/ocr_letters/ocr_letters.valid.data}
      test: {path: density/ocr_letters/ocr_letters.test.data}
model: {type: efh, hidden: 20, latent: [{name: g, size: 10}], missing: mean-field, start_sd: 0.1}
train:
  epochs: 60
  solver: {type: cd, k: 5, persistent: true}
  optimizer: {type: adam, rate: 0.01, schedule: cosine}
evaluate: [{type: loglik, train_rows: 1000}]
variants: [{name: deep}, {name: shallow, set: ["model.latent=[]"]}]
