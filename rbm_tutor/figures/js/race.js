// Metropolis and Wolff side by side. In each step both visit about N spins.

const pair = box(main, "pair");
const [local, cluster] = ["Metropolis", "Wolff"].map((name) => {
  const column = box(pair, "column");
  add(column, "strong", { textContent: name });
  return {
    lattice: new Lattice(data.size, unpack(data.spins)),
    picture: pixels(column, data.size, `The lattice under ${name} updates`),
    graph: trace(column, "|m|", "steps", 200, 0),
    readout: box(column, "readout"),
  };
});
let temperature, flipped, moves;

const range = { min: Math.min(1.8, data.temperature), max: Math.max(3.2, data.temperature), step: 0.01 };
slider(main, "Temperature T", { ...range, value: data.temperature }, (x) => {
  temperature = x;
  flipped = moves = 0;
});

function step() {
  local.lattice.sweep(temperature);
  // Stopping on reaching N flips would favour the states just after a large cluster. So the number
  // of moves is fixed beforehand, from the mean size so far.
  const planned = moves ? Math.max(1, Math.round((cluster.lattice.n * moves) / flipped)) : 1;
  for (let left = Math.min(planned, 2 * moves + 1); left > 0; left--, moves++) {
    flipped += cluster.lattice.wolff(temperature);
  }
  for (const side of [local, cluster]) side.graph.push(Math.abs(side.lattice.magnetization()));
}

function draw() {
  for (const side of [local, cluster]) {
    const m = side.lattice.magnetization();
    // With the majority always dark, a flip of most of the lattice does not make the picture flash.
    side.picture.show(side.lattice.spins.map((s) => (m < 0 ? -s : s)));
    side.graph.draw();
  }
  local.readout.textContent = "one spin a move";
  cluster.readout.textContent = moves ? `${counted(Math.round(flipped / moves), "spin")} a move` : "";
}

clock(box(main, "buttons"), 12, step, draw);
