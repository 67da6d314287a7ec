# Sports news from few labels: Poisson codes against word counts, tf-idf and PCA. Needs `harmonium fetch multiview-mat`.
data:
  views:
    - name: words
      train: {path: multiview-mat/BBCSport.mat, key: "X{1}"}
      # The file holds weights, from which only each word's presence can be recovered. So every count is 0 or 1.
      preprocess: [{type: binarize, threshold: 0}]
  labels: {train: {path: multiview-mat/BBCSport.mat, key: y}}
  split: {test: 0.4}
evaluate:
  - {type: svm, kernel: linear, labels: [2, 10], per_class: true, draws: 20}
variants:
  - {name: counts, set: [model.type=raw]}
  - {name: tf-idf, set: [model.type=raw, data.views.words.preprocess.1=tf-idf]}
  - {name: pca, set: ["model={type: pca, hidden: 32}"]}
  - {name: tf-idf-pca, set: ["model={type: pca, hidden: 32}", data.views.words.preprocess.1=tf-idf]}
  - name: poisson
    set: ["model={type: sparse-coding, hidden: 32, loss: poisson, offset: true, beta: 0.3}", train.epochs=8]
  - name: poisson-l2
    set: ["model={type: sparse-coding, hidden: 32, loss: poisson, offset: true, beta: 0.1, penalties: [{type: l2, weight: 0.2}]}", train.epochs=8]
sweep:
  - {key: seed, range: [1001, 1003]}
summary:
  metrics: [svm.labels.2, svm.labels.10]
