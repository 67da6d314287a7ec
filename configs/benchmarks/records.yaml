# Longer runs, set by hand on validation rows, for the sets whose record the defaults do not beat. Needs `harmonium fetch density`.
seed: 8001
model: {type: rbm, hidden: 200}
evaluate: [{type: loglik, steps: 100000, rounds: 1, reverse: true}]
variants:
  - name: connect4
    set:
      - "data.views=[{name: x, train: density/connect4/connect4.train.data, test: density/connect4/connect4.test.data}]"
      - "model.penalties=[{type: l1, of: W, weight: 5e-5, start: 0.1}]"
      - "model.hidden=250"
      - "train={epochs: 700, solver: {k: 25}}"
  - name: adult
    set:
      - "data.views=[{name: x, train: density/adult/adult.train.data, test: density/adult/adult.test.data}]"
      - "model.penalties=[{type: l1, of: W, weight: 2e-4, start: 0.1}]"
      - "train={epochs: 4000, optimizer: {rate: 0.03}}"
  - name: pumsb_star
    set:
      - "data.views=[{name: x, train: density/pumsb_star/pumsb_star.train.data, test: density/pumsb_star/pumsb_star.test.data}]"
      - "model.penalties=[{type: l2, of: W, weight: 6e-4, start: 0.1}]"
      - "train={epochs: 600, solver: {k: 15, restart: 0.05, start: 0.6}}"
  - name: mushrooms
    set:
      - "data.views=[{name: x, train: density/mushrooms/mushrooms.train.data, test: density/mushrooms/mushrooms.test.data}]"
      - "model.penalties=[{type: l1, of: W, weight: 7.5e-4, start: 0.1}]"
      - "train={epochs: 2000, solver: {k: 20, restart: 0.05, start: 0.6}}"
  - name: dna
    set:
      - "data.views=[{name: x, train: density/dna/dna.train.data, test: density/dna/dna.test.data}]"
      - "model.penalties=[{type: l1, of: W, weight: 2.8e-3, start: 0.1}]"
      - "model.activity=0.25"
      - "train={epochs: 3000, optimizer: {rate: 0.04, epsilon: 0.001}}"
  - name: jester
    set:
      - "data.views=[{name: x, train: density/jester/jester.train.data, test: density/jester/jester.test.data}]"
      - "model.penalties=[{type: l2, of: W, weight: 8e-4, start: 0.1}]"
      - "model.hidden=500"
      - "model.activity=0.04"
      - "train={epochs: 200, solver: {k: 5}}"
  - name: nltcs
    set:
      - "data.views=[{name: x, train: density/nltcs/nltcs.train.data, test: density/nltcs/nltcs.test.data}]"
      - "model.penalties=[{type: l1, of: W, weight: 1e-4, start: 0.1}]"
      - "train={epochs: 200}"
launcher: {type: local, concurrency: 2}
summary: {metrics: [loglik.test, loglik.test.se, loglik.test.reverse]}
