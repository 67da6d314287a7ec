# Reuters news from few labels: Poisson codes against word counts, tf-idf and PCA. Needs `harmonium fetch multiview-mat`.
extends: self-taught-bbcsport.yaml
data:
  views:
    - name: words
      train: {path: multiview-mat/Reuters-1200.mat, key: "X{1}"}
      preprocess: [{type: binarize, threshold: 0}]
  labels: {train: {path: multiview-mat/Reuters-1200.mat, key: y}}
