# SA-MVH finds which of three views each planted factor enters.
seed: 1
data:
  generate: {type: planted, views: 3}
model:
  type: sa-mvh
  hidden: 10
evaluate:
  - {type: structure}
  - {type: latents}
