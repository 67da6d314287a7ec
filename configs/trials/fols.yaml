# A linear form of FOLS (Salzmann et al., 2010) on the sinusoids: one shared code, and a private one for each view, kept orthogonal.
data:
  generate: sinusoids
  preprocess: [standardize]
model:
  type: loss
  parameters:
    - {name: S1, shape: [v1, 1]}
    - {name: S2, shape: [v2, 1]}
    - {name: P1, shape: [v1, 1]}
    - {name: P2, shape: [v2, 1]}
    - {name: D1, shape: [2, v1]}
    - {name: D2, shape: [2, v2]}
  define:
    - {name: codes, formula: "concat(v1 @ S1 + v2 @ S2, v1 @ P1, v2 @ P2)"}
  loss: sum((v1 - codes[:, :2] @ D1)^2, 1) + sum((v2 - codes[:, ::2] @ D2)^2, 1)
  penalties: [{formula: "sum((T(codes) @ codes / 100 - eye(3))^2)"}]
  features: codes
evaluate: [loss, latents]
