# Denoises a picture with atoms learned from it. Name yours with -set data.views.image.train=FILE.
# The result is in the run's folder, under reconstructed/.
data:
  views: [{name: image, train: photos/camera.png, one_picture: true}]
model:
  type: sparse-coding
  hidden: 256
  patches: {size: 8, normalize: false, center: true, count: 60000, stride: 8, pool: [1, 1], rebuild_stride: 1}
  # If you know the noise's sd, give it as noise, in the picture's own units.
  encoder: {type: omp, estimate_noise: true}
train:
  epochs: 2
  batch: 4000
output: {reconstruct: true}
