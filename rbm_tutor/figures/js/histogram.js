// One Gibbs chain of a machine with a 2×2 visible layer, against the exact distribution.

const rbm = new RBM(data);
const states = Array.from({ length: 16 }, (_, n) => Float32Array.of(8, 4, 2, 1).map((bit) => +!!(n & bit)));
const largest = Math.max(...rbm.W.map(Math.abs)) || 1;
const begin = sheet(main, 290, "The chain's state, and its visits to each state beside the exact probabilities");
const readout = box(main, "readout long");
const row = box(main, "row");
let chain, counts, steps, exact, speed;

function restart() {
  chain = { v: rbm.noise(), h: rbm.c.map(() => 0) };
  counts = states.map(() => 0);
  steps = 0;
  const energies = states.map((v) => rbm.freeEnergy(v));
  const weights = energies.map((f) => Math.exp(Math.min(...energies) - f));
  const z = weights.reduce((sum, w) => sum + w);
  exact = weights.map((w) => w / z);
  draw();
}

function step() {
  for (let n = 0; n < speed; n++, steps++) {
    chain = rbm.step(chain.v);
    counts[chain.v.reduce((index, bit) => 2 * index + bit, 0)]++;
  }
}

function units(pen, values, columns, x, y, side) {
  values.forEach((on, i) => {
    const cell = [x + (i % columns) * side, y + Math.floor(i / columns) * side, side, side];
    pen.fillStyle = on ? "#1b2733" : "#eef1f5";
    pen.fillRect(...cell);
    pen.strokeStyle = "#8a94a0";
    pen.strokeRect(...cell);
  });
}

function draw() {
  const [pen, width] = begin();
  const shares = counts.map((count) => count / Math.max(steps, 1));
  const top = Math.max(0.3, Math.ceil(10 * Math.max(...shares, ...exact)) / 10);
  const [left, floor] = [28, 250];
  const slot = (width - left) / 16;
  const y = (p) => floor - (165 * p) / top;
  pen.fillText("visible", 0, 22);
  pen.fillText("hidden", 110, 22);
  pen.fillText("share of visits (bars), exact probability (lines)", 0, 64, width);
  for (const p of [0, top]) pen.fillText(p.toFixed(1), 0, y(p));
  units(pen, chain.v, 2, 48, 2, 20);
  units(pen, chain.h, 6, 160, 12, 20);
  states.forEach((v, n) => {
    const x = left + n * slot;
    const side = Math.min(0.38 * slot, 13);
    units(pen, v, 2, x + slot / 2 - side, floor + 8, side);
    pen.fillStyle = "#56b4e9";
    pen.fillRect(x + 0.15 * slot, y(shares[n]), 0.7 * slot, floor - y(shares[n]));
    pen.fillStyle = themeColour("ink");
    pen.fillRect(x + 0.05 * slot, y(exact[n]) - 1, 0.9 * slot, 2);
  });
  const misplaced = shares.reduce((sum, share, n) => sum + Math.max(exact[n] - share, 0), 0);
  readout.textContent = `${counted(steps, "step")}, ${(100 * misplaced).toFixed(1)}% of the probability misplaced`;
}

const strongest = Math.max(30, Math.ceil(largest));
slider(row, "Strength w", { min: 0, max: strongest, step: 0.5, value: largest, format: (w) => w.toFixed(1) }, (w) => {
  rbm.strength = w / largest;
  restart();
});
slider(row, "Steps a frame", { min: 0, max: 3, step: 1, value: 1, format: (n) => String(10 ** n) }, (n) => {
  speed = 10 ** n;
});
const buttons = box(main, "buttons");
clock(buttons, 10, step, draw);
button(buttons, "Restart", restart);
