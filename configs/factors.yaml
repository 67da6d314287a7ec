# Which factors do some tables of the same samples share? Put your own files here, with a row for each sample.
data:
  views:
    - {name: gene, train: nutrimouse/gene.csv}    # with ids: train: {path: gene.csv, id: 0}
    - {name: lipid, train: nutrimouse/lipid.csv}  # for counts, add preprocess: [log1p, standardize]
  preprocess: [standardize]
  labels: {train: nutrimouse/genotype.csv}        # or covariates: {train: {path: samples.csv, id: 0}}
  split: {test: 0.3}                              # these rows test which factors are truly shared
model: {type: sa-mvh, hidden_unit: gaussian}
evaluate: [impute]
