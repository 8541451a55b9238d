// A Bernoulli RBM that can learn. W[mu][i] joins hidden unit mu to pixel i, b and c are the
// visible and hidden biases, and an image is an array of 0 and 1.

const zeros = (n) => Array(n).fill(0);
const repeat = (n, make) => Array.from({ length: n }, make);
const dot = (x, y) => x.reduce((sum, value, i) => sum + value * y[i], 0);

// x += a y
function addTo(x, a, y) {
  for (let i = 0; i < x.length; i++) x[i] += a * y[i];
}

function sigmoid(fields) {
  for (let i = 0; i < fields.length; i++) fields[i] = 1 / (1 + Math.exp(-fields[i]));
  return fields;
}

// Turns each probability into a 0 or a 1, in place.
function toss(p) {
  for (let i = 0; i < p.length; i++) p[i] = Number(Math.random() < p[i]);
  return p;
}

// The indices of the units that are on. Most pixels are off, so sums over these are short.
function active(x) {
  const on = [];
  for (let i = 0; i < x.length; i++) if (x[i]) on.push(i);
  return on;
}

function means(images) {
  const sum = zeros(images[0].length);
  for (const v of images) for (const i of active(v)) sum[i]++;
  return sum.map((count) => count / images.length);
}

class Machine {
  // The weights start small, and b gives each pixel the mean that it has in `images`.
  constructor(images, nHidden) {
    const n = images.length;
    this.b = means(images).map((m) => Math.log((n * m + 1) / (n - n * m + 1)));
    this.c = zeros(nHidden);
    this.W = repeat(nHidden, () => this.b.map(() => 0.04 * (Math.random() - 0.5)));
  }

  noise() {
    return toss(zeros(this.b.length).fill(0.5));
  }

  // sigmoid(W v + c)
  hiddenMean(v) {
    const field = this.c.slice(), on = active(v);
    for (let mu = 0; mu < field.length; mu++) {
      const w = this.W[mu];
      let sum = 0;
      for (let n = 0; n < on.length; n++) sum += w[on[n]];
      field[mu] += sum;
    }
    return sigmoid(field);
  }

  // sigmoid(Wᵀ h + b)
  visibleMean(h) {
    const field = this.b.slice();
    for (const mu of active(h)) {
      const w = this.W[mu];
      for (let i = 0; i < field.length; i++) field[i] += w[i];
    }
    return sigmoid(field);
  }

  gibbs(v, steps) {
    for (let t = 0; t < steps; t++) v = toss(this.visibleMean(toss(this.hiddenMean(v))));
    return v;
  }

  // The means of h vᵀ, v and h over `images`, named after the parameters that they move.
  moments(images) {
    const W = this.W.map((w) => zeros(w.length)), c = zeros(this.c.length);
    for (const v of images) {
      const h = this.hiddenMean(v), on = active(v);
      for (let mu = 0; mu < h.length; mu++) {
        const w = W[mu], share = h[mu] / images.length;
        c[mu] += share;
        for (let n = 0; n < on.length; n++) w[on[n]] += share;
      }
    }
    return { W, b: means(images), c };
  }

  // The data's moments minus the chains', centred on the data's means as `rt.train` does.
  gradient(batch, chains) {
    const real = this.moments(batch), made = this.moments(chains);
    const db = real.b.map((x, i) => x - made.b[i]);
    const dc = real.c.map((x, mu) => x - made.c[mu]);
    const dW = real.W.map((w, mu) => {
      addTo(w, -1, made.W[mu]);
      addTo(w, -real.c[mu], db);
      addTo(w, -dc[mu], real.b);
      return w;
    });
    dW.forEach((dw, mu) => {
      addTo(db, -real.c[mu], dw);
      dc[mu] -= dot(dw, real.b);
    });
    return { W: dW, b: db, c: dc };
  }

  ascend({ W, b, c }, lr) {
    this.W.forEach((w, mu) => addTo(w, lr, W[mu]));
    addTo(this.b, lr, b);
    addTo(this.c, lr, c);
  }
}
