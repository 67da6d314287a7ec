# The comparison of multiview.yaml, on the six views of mfeat. Needs `harmonium fetch mfeat`.
extends: [../mfeat.yaml, multiview.yaml]
# The variants choose these two themselves.
data: {preprocess: null}
model: {hidden: null}
train: {epochs: 50}
sweep:
  - {key: seed, range: [1001, 1005]}
