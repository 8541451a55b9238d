// A Hopfield network to draw patterns for, damage and watch.

const stored = data.patterns.map((pattern) => unpack(pattern).map(Math.round));
const n = stored[0].length;
const side = Math.sqrt(n);
const extras = Array.from({ length: Math.round(0.35 * n) }, () => randomPattern(n));
const row = box(main, "row");
const [left, right] = [box(row, "column"), box(row, "column")];
const pad = drawingPad(left, side, 1.6, ink, draw);
add(right, "strong", { textContent: "Stored pictures: choose one" });
const shelf = box(right, "buttons");
const readout = box(main, "readout long");
const [actions, editing] = [box(main, "buttons"), box(main, "buttons")];
let spins = stored[0].slice();
let queue = [];
let network, extra, temperature;

function learn() {
  network = new Hopfield(n, [...stored, ...extras.slice(0, extra)]);
  draw();
}

function stock() {
  shelf.replaceChildren();
  stored.forEach((pattern, mu) => {
    const choice = button(shelf, "", () => offer(pattern.slice()));
    Object.assign(choice, { ariaLabel: `Picture ${mu + 1}`, className: "thumbnail" });
    pixels(choice, side, choice.ariaLabel).show(pattern);
    choice.append(mu + 1);
  });
  learn();
}

// The network holds still until it is told to recall.
function offer(state) {
  spins = state;
  timer.pause();
  draw();
}

function ink(sites) {
  for (const i of sites) spins[i] = 1;
  offer(spins);
}

// An eighth of a sweep, so that the eye can follow.
function step() {
  if (!queue.length) queue = shuffled(n);
  network.update(spins, temperature, queue.splice(0, Math.ceil(n / 8)));
}

function draw() {
  pad.show(spins);
  const overlaps = stored.map((pattern) => dot(pattern, spins) / n);
  const best = overlaps.reduce((a, m, mu) => (Math.abs(m) > Math.abs(overlaps[a]) ? mu : a), 0);
  const closest = stored.length ? `overlap ${overlaps[best].toFixed(2)} with picture ${best + 1}, ` : "";
  const load = ((stored.length + extra) / n).toFixed(2);
  readout.textContent = `Load ${load}, ${closest}energy ${network.energy(spins).toFixed(0)}`;
}

slider(right, "Random patterns stored too", { min: 0, max: extras.length, step: 1, value: 0, format: String }, (x) => {
  extra = x;
  learn();
});
slider(right, "Temperature T", { min: 0, max: 1.5, step: 0.05, value: 0 }, (x) => (temperature = x));
button(actions, "Damage", () => offer(damaged(spins, 0.15)));
const timer = clock(actions, 12, step, draw);
button(editing, "Clear", () => offer(spins.fill(-1)));
button(editing, "Store", () => {
  stored.push(spins.slice());
  stock();
});
button(editing, "Forget all", () => {
  stored.length = 0;
  stock();
});
stock();
offer(damaged(spins, 0.25));
