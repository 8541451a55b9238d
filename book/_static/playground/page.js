// The playground's controls and pictures. `data` comes from book/_ext/playground.py, and the
// helpers (add, box, slider, clock, ...) are those of every live figure.

const { side, settings } = data;
const digits = data.digits.map((bits) => Array.from(bits, Number));
const drawings = [];
let images, run, job, before, time;

function menu(parent, name, options, value, onchange) {
  const select = add(add(parent, "label", { textContent: name }), "select", { ariaLabel: name });
  for (const option of options) add(select, "option", { textContent: option, selected: option === value });
  select.onchange = () => onchange(options[select.selectedIndex]);
}

function gallery(parent, title) {
  const column = box(parent, "column");
  box(column, "title", title);
  return box(column, "gallery");
}

const sources = {
  "All digits": () => digits,
  "Zeros and ones": () => digits.filter((_, n) => data.labels[n] < 2),
  "My drawings": () => (drawings.length ? variations(drawings, side, digits.length) : []),
};
const menus = box(main, "menus");
menu(menus, "Data", Object.keys(sources), "All digits", choose);
menu(menus, "Scheme", ["CD", "PCD", "Rdm"], settings.scheme, (scheme) => restart({ scheme }));
menu(menus, "Steps k", [1, 2, 3, 5, 10, 20], settings.k, (k) => restart({ k }));
menu(menus, "Hidden units", [4, 8, 16, 32, 64], settings.hidden, (hidden) => restart({ hidden }));

// The studio, where the reader draws.
const studio = box(main, "studio"), sketch = zeros(side * side);
const showSketch = () => pad.show(sketch);
const pad = drawingPad(studio, side, 0.9, (under) => ink(under, 1), showSketch);
const tools = box(studio, "column"), toolButtons = box(tools, "buttons"), shelf = box(tools, "buttons");
const keep = button(toolButtons, "Add", () => {
  if (!sketch.includes(1)) return;
  const drawing = sketch.slice();
  const thumbnail = button(shelf, "", () => {
    drawings.splice(drawings.indexOf(drawing), 1);
    thumbnail.remove();
    keep.focus();
    choose("My drawings");
  });
  Object.assign(thumbnail, { className: "thumbnail", ariaLabel: "Remove this drawing" });
  pixels(thumbnail, side, "A drawing").show(drawing);
  drawings.push(drawing);
  ink(sketch.keys(), 0);
  choose("My drawings");
});
button(toolButtons, "Clear", () => ink(sketch.keys(), 0));
box(tools, "note", "Draw, then add. Press an added drawing to remove it.");

function ink(indices, value) {
  for (const i of indices) sketch[i] = value;
  showSketch();
}

const transport = box(main, "transport"), buttons = box(transport, "buttons");
const progress = box(transport, "progress");
const verdict = add(main, "div", { className: "readout", role: "status" });
const results = box(main, "column"), upper = box(results, "row");
const graph = box(upper, "column");
const begin = sheet(graph, 262, "The error against the generation time. The line of text above gives its minimum.");
const legend = box(graph, "legend");
const keys = ["now", "younger", "before"].map((kind) => add(legend, "span", { className: kind }));
const generated = gallery(upper, "Samples, at the dot");
const samples = repeat(16, (_, n) => pixels(generated, side, `Sample ${n + 1}`));
const range = { min: 0, max: settings.times.length - 1, step: 1, format: (i) => `t = ${settings.times[i]}` };
const timeSlider = slider(generated.parentNode, "Generation time", { ...range, value: 0 }, (i) => {
  time = settings.times[i];
  draw();
});
const real = gallery(generated.parentNode, "Training data");
const examples = repeat(8, (_, n) => pixels(real, side, `Training image ${n + 1}`));
const filters = gallery(results, "Filters: one row of W each, orange where positive and blue where negative");
filters.classList.add("filters");

// Each filter is on its own scale, once its weights have outgrown their random start.
function showFilter(canvas, w) {
  const image = new ImageData(side, side), scale = Math.max(0.2, ...w.map(Math.abs));
  w.forEach((weight, i) => {
    const colour = weight > 0 ? [200, 80, 0] : [0, 90, 170];
    image.data.set([...colour, (255 * Math.abs(weight)) / scale], 4 * i);
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function describe(curve) {
  if (!run) return "Draw a pattern and add it, and the machine will start to learn.";
  if (!curve) return `${label(settings)} has not been measured yet.`;
  const best = curve.points.reduce((a, b) => (b.error < a.error ? b : a));
  const [least, floor] = [best.error, run.floor].map((error) => (1e5 * error).toFixed(1));
  return `${label(settings)} at age ${curve.age}: the error is least at t = ${best.t}, where it is ${least}. Real data scores ${floor}.`;
}

function draw() {
  const curve = run?.curves.at(-1), words = describe(curve);
  if (verdict.textContent !== words) verdict.textContent = words; // or it would be read out again
  results.hidden = transport.hidden = !run;
  if (!run) return;
  const task = finished() ? "Finished" : settings.ages.includes(run.age) ? "Sampling" : "Training";
  progress.textContent = `${task}: age ${run.age} of ${settings.ages.at(-1)}`;
  drawErrors(begin(), run, before, time);
  keys[0].textContent = label(settings);
  keys[1].textContent = "when younger";
  keys[2].textContent = before ? `last run: ${label(before.settings)}, ${before.settings.hidden} units` : "";
  const shown = curve?.points.find((point) => point.t === time).pictures;
  samples.forEach((picture, n) => picture.show(shown?.[n] ?? zeros(side * side)));
  run.machine.W.forEach((w, mu) => showFilter(filters.children[mu], w));
}

const finished = () => run?.curves.length === settings.ages.length;

// Works for most of a frame, and leaves the rest of it to the reader.
function work() {
  if (finished()) reset(); // Play, after the end
  const until = performance.now() + 25;
  while (run && !finished() && performance.now() < until) job.next();
  if (!run || finished()) player.pause();
}

function reset() {
  if (finished()) before = run;
  run = images.length ? new Training(images, { ...settings }) : null;
  job = run?.run();
  filters.replaceChildren();
  repeat(settings.hidden, (_, mu) => pixels(filters, side, `Filter ${mu + 1}`));
  timeSlider.value = settings.times.indexOf(settings.k);
  timeSlider.oninput();
}

function restart(changes = {}) {
  Object.assign(settings, changes);
  reset();
  player.resume();
}

function choose(source) {
  studio.hidden = source !== "My drawings";
  images = sources[source]();
  images.slice(0, examples.length).forEach((image, n) => examples[n].show(image));
  run = before = null; // errors on other data cannot be compared
  restart();
}

const player = clock(buttons, 30, work, draw);
buttons.lastChild.remove(); // "Step": a slice of work is no step of anything
button(buttons, "Start again", () => restart());
showSketch();
choose("All digits");
