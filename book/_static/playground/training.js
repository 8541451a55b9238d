// Trains a machine, and measures the error of its samples against the generation time.
// The long jobs are generators: each `yield` lets the page take a turn, so that it never freezes.

const pick = (images) => images[Math.floor(Math.random() * images.length)];

// The covariance of each pair of pixels j < i, in one long list.
function covariances(images) {
  const m = means(images), pair = (i, j) => (i * (i - 1)) / 2 + j;
  const C = zeros(pair(m.length, 0));
  for (const on of images.map(active)) {
    for (let a = 0; a < on.length; a++) for (let b = 0; b < a; b++) C[pair(on[a], on[b])] += 1 / images.length;
  }
  for (let i = 0; i < m.length; i++) for (let j = 0; j < i; j++) C[pair(i, j)] -= m[i] * m[j];
  return C;
}

class Training {
  constructor(images, settings) {
    Object.assign(this, { images, settings, age: 0, chains: null, curves: [] });
    this.machine = new Machine(images, settings.hidden);
    this.target = covariances(images);
    // What a perfect machine would score: it would hand back the data.
    this.floor = this.error(repeat(settings.samples, () => pick(images)));
  }

  // The second-moment error of chapter 10.
  error(samples) {
    const gap = covariances(samples);
    addTo(gap, -1, this.target);
    return dot(gap, gap) / gap.length;
  }

  // One update. The schemes differ only in where the chains start.
  update(lr) {
    const { scheme, k, batchSize } = this.settings, machine = this.machine;
    const batch = repeat(batchSize, () => pick(this.images));
    const start = {
      CD: () => batch,
      PCD: () => this.chains ?? batch,
      Rdm: () => batch.map(() => machine.noise()),
    }[scheme]();
    this.chains = start.map((v) => machine.gibbs(v, k));
    machine.ascend(machine.gradient(batch, this.chains), lr);
    this.age++;
  }

  // Follows fresh chains from noise, and keeps their error and a few pictures at each time.
  *measure() {
    const machine = this.machine, points = [];
    const chains = repeat(this.settings.samples, () => machine.noise());
    for (const t of this.settings.times) {
      const steps = t - (points.at(-1)?.t ?? 0), pictures = [];
      for (let n = 0; n < chains.length; n++) {
        // The last step is written out: its probabilities make a clearer picture than 0 and 1.
        const p = machine.visibleMean(toss(machine.hiddenMean(machine.gibbs(chains[n], steps - 1))));
        if (n < 16) pictures.push(p.slice());
        chains[n] = toss(p);
        yield;
      }
      points.push({ t, error: this.error(chains), pictures });
    }
    this.curves.push({ age: this.age, points });
  }

  *run() {
    const { ages, lr } = this.settings;
    for (const age of ages) {
      while (this.age < age) {
        // The rate falls to zero over the second half, so that the parameters settle.
        this.update(lr * Math.min(1, 2 * (1 - this.age / ages.at(-1))));
        yield;
      }
      yield* this.measure();
    }
  }
}

// A data set from a few drawings. Each copy is moved by up to a pixel, and 1 pixel in 100 is flipped.
function variations(drawings, side, n) {
  return repeat(n, (_, copy) => {
    const drawing = drawings[copy % drawings.length], dx = pick([-1, 0, 1]), dy = pick([-1, 0, 1]);
    return toss(
      zeros(side * side).map((_, i) => {
        const x = (i % side) - dx, y = Math.floor(i / side) - dy;
        return x >= 0 && x < side && drawing[y * side + x] ? 0.99 : 0.01;
      }),
    );
  });
}
