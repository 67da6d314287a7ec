# A new penalty on the switches, written as a formula, beside the paper's l1-l2 and beside none.
# It charges for each open gate, with a concave price, while l2 stops the weights from making up for a closed one.
data:
  generate: {type: planted, views: 4}
model:
  type: sa-mvh
  hidden: 20
evaluate:
  - {type: structure}
variants:
  - {name: l1-l2}
  - {name: none, set: ["model.penalties=[]"]}
  - name: log-gate
    set:
      - model.switch_start=-1
      - 'model.penalties=[{formula: "sum(log1p(sigmoid(s)))", weight: 0.15, start: 0.3}, {type: l2, of: W, weight: 0.005}]'
sweep:
  - {key: seed, values: [1001, 1002, 1003, 1004, 1005]}
