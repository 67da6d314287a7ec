data: {views: [{name: left, train: left.csv}]}
model: {type: dwh, hidden: 2, features: "left - mean(left, 0)"}
train: {epochs: 1}
output: {report: false}
