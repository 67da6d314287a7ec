# The standard benchmarks of binary density estimation, with every default of the RBM. Needs `harmonium fetch density`.
seed: 9001
model: {type: rbm}
evaluate: [{type: loglik, steps: 4000, rounds: 1, reverse: true}]
variants:
  - {name: adult, set: ["data.views=[{name: x, train: density/adult/adult.train.data, validation: density/adult/adult.valid.data, test: density/adult/adult.test.data}]"]}
  - {name: connect4, set: ["data.views=[{name: x, train: density/connect4/connect4.train.data, validation: density/connect4/connect4.valid.data, test: density/connect4/connect4.test.data}]"]}
  - {name: dna, set: ["data.views=[{name: x, train: density/dna/dna.train.data, validation: density/dna/dna.valid.data, test: density/dna/dna.test.data}]"]}
  - {name: mushrooms, set: ["data.views=[{name: x, train: density/mushrooms/mushrooms.train.data, validation: density/mushrooms/mushrooms.valid.data, test: density/mushrooms/mushrooms.test.data}]"]}
  - {name: nips, set: ["data.views=[{name: x, train: density/nips/nips.train.data, validation: density/nips/nips.valid.data, test: density/nips/nips.test.data}]"]}
  - {name: ocr_letters, set: ["data.views=[{name: x, train: density/ocr_letters/ocr_letters.train.data, validation: density/ocr_letters/ocr_letters.valid.data, test: density/ocr_letters/ocr_letters.test.data}]"]}
  - {name: nltcs, set: ["data.views=[{name: x, train: density/nltcs/nltcs.train.data, validation: density/nltcs/nltcs.valid.data, test: density/nltcs/nltcs.test.data}]"]}
  - {name: baudio, set: ["data.views=[{name: x, train: density/baudio/baudio.train.data, validation: density/baudio/baudio.valid.data, test: density/baudio/baudio.test.data}]"]}
  - {name: jester, set: ["data.views=[{name: x, train: density/jester/jester.train.data, validation: density/jester/jester.valid.data, test: density/jester/jester.test.data}]"]}
  - {name: pumsb_star, set: ["data.views=[{name: x, train: density/pumsb_star/pumsb_star.train.data, validation: density/pumsb_star/pumsb_star.valid.data, test: density/pumsb_star/pumsb_star.test.data}]"]}
launcher: {type: local, concurrency: 1}
summary: {metrics: [loglik.test, loglik.test.se, loglik.test.reverse, loglik.test.independent]}
