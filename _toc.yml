format: jb-book
root: book/index
parts:
  - caption: Spins
    numbered: 1
    chapters:
      - file: book/01-ising
      - file: book/02-markov-chains
  - caption: Learning
    numbered: 1
    chapters:
      - file: book/03-bernoulli-rbm
      - file: book/04-contrastive-divergence
      - file: book/05-conditional-rbm
  - caption: Memory
    numbered: 1
    chapters:
      - file: book/06-hopfield
      - file: book/07-duality
      - file: book/08-dreaming
      - file: book/09-features
  - caption: Out of equilibrium
    numbered: 1
    chapters:
      - file: book/10-judging
      - file: book/11-memory
      - file: book/12-mixing
      - file: book/13-beyond-digits
  - caption: Appendices
    chapters:
      - file: book/playground
      - file: book/notation
      - file: book/pytorch
      - file: book/claims
      - file: book/teaching
      - file: book/api
      - file: book/cite
      - file: book/references
