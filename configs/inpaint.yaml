# Fills in a picture's missing pixels with atoms learned from the rest. Name yours with -set data.views.image.train=FILE.
# A pixel is missing if it is transparent or NaN, or if it is white in the picture that data.views.image.train.mask names.
# The result is in the run's folder, under reconstructed/.
data:
  views: [{name: image, train: {path: photos/camera.png}, one_picture: true, transparent: missing}]
model:
  type: sparse-coding
  hidden: 128
  patches: {size: 8, normalize: false, center: true, count: 20000, stride: 8, pool: [1, 1], rebuild_stride: 2, taper: true}
  encoder: {type: feature-sign, beta_factor: 0.1, noise: 0} # The pixels that you have stay as they are.
train:
  epochs: 3
  batch: 2000
output: {reconstruct: true}
