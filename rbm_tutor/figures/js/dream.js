// Retrieval at a chosen load and dreaming time. Every trial leaves a mark on the theory's diagram.

const target = unpack(data.pattern).map(Math.round);
const [times, capacities] = [data.times, data.capacities];
const n = target.length;
const MOST = 1.3;
const pair = box(main, "pair");
pair.style.maxWidth = "340px";
const [cuePicture, resultPicture] = ["The cue", "What is recalled"].map((name) => {
  const column = box(pair, "column");
  add(column, "strong", { textContent: name });
  return pixels(column, Math.sqrt(n), name);
});
const readout = box(main, "readout long");
const begin = sheet(main, 220, "Your trials, by dreaming time and load, with the theory's capacity");
const row = box(main, "row");
const trials = new Map();
let load = 0.5;
let index = 0;
let others, cue, waiting;

function trial() {
  waiting = false;
  const patterns = [target, ...others.slice(0, Math.round(load * n) - 1)];
  const network = new Hopfield(n, patterns, times[index]);
  const spins = cue.slice();
  for (let sweep = 0; sweep < 50 && network.update(spins, 0); sweep++);
  const overlap = dot(spins, target) / n;
  trials.set(`${index} ${load}`, [index, load, overlap > 0.9]);
  cuePicture.show(cue);
  resultPicture.show(spins);
  readout.textContent = `${counted(patterns.length, "pattern")} in ${n} spins: overlap ${overlap.toFixed(2)}`;
  draw();
}

// A slider being dragged asks far more often than we can answer.
function ask() {
  if (!waiting) waiting = setTimeout(trial);
}

function draw() {
  const [pen, width] = begin();
  const x = (i) => 44 + ((width - 60) * i) / (times.length - 1);
  const y = (alpha) => 178 - (150 * alpha) / MOST;
  pen.fillText("load α:  ● recalled   × lost   — theory", 0, 8, width);
  for (const alpha of [0, 0.5, 1]) pen.fillText(alpha, 0, y(alpha));
  pen.textAlign = "center";
  times.forEach((t, i) => i % 2 || pen.fillText(t, x(i), 194));
  pen.fillText("dreaming time t", width / 2, 212);
  capacities.forEach((alpha, i) => pen.lineTo(x(i), y(alpha)));
  pen.strokeStyle = themeColour("ink");
  pen.stroke();
  pen.strokeRect(x(index) - 8, y(load) - 8, 16, 16);
  for (const [i, alpha, recalled] of trials.values()) {
    pen.fillStyle = recalled ? themeColour("accent") : "#d55e00";
    pen.fillText(recalled ? "●" : "×", x(i), y(alpha));
  }
}

function renew() {
  others = Array.from({ length: Math.ceil(MOST * n) }, () => randomPattern(n));
  cue = damaged(target, 0.04);
  ask();
}

slider(row, "Load α", { min: 0.05, max: MOST, step: 0.05, value: load }, (x) => {
  load = x;
  ask();
});
slider(row, "Dreaming time t", { min: 0, max: times.length - 1, step: 1, value: 0, format: (i) => times[i] }, (i) => {
  index = i;
  ask();
});
button(box(main, "buttons"), "New patterns", renew);
keepDrawn(draw);
renew();
