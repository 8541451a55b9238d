// Recorded samples and their error, by machine, age and generation time.

const strip = box(main, "");
strip.style.cssText = `display:grid;gap:4px;grid-template-columns:repeat(${data.count},1fr)`;
const pictures = Array.from({ length: data.count }, (_, n) => pixels(strip, data.side, `Sample ${n + 1}`));
const begin = sheet(main, 230, "The second-moment error against the generation time, with the chosen time marked");
const readout = box(main, "readout long");
const row = box(main, "row");
const all = data.machines.flatMap((machine) => machine.ages);
const longest = Math.max(...all.flatMap((run) => run.times));
const errors = [data.perfect, ...all.flatMap((run) => run.errors)];
const [low, high] = [0.8 * Math.min(...errors), 1.2 * Math.max(...errors)];
const wanted = { machine: 0, age: Infinity, time: 10 };
const whole = (n) => n.toLocaleString("en");

async function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function draw() {
  const machine = data.machines[offerMachines([...data.machines.keys()])];
  const run = machine.ages[offerAges(machine.ages.map((each) => each.age))];
  const at = offerTimes(run.times);
  if (!run.bytes) return;
  pictures.forEach((picture, n) => {
    const first = (at * data.count + n) * data.side ** 2;
    const bit = (i) => (run.bytes[i >> 3] >> (7 - (i & 7))) & 1;
    picture.show(Array.from({ length: data.side ** 2 }, (_, i) => bit(first + i)));
  });

  const [pen, width] = begin();
  const x = (t) => 30 + ((width - 56) * Math.log(t)) / Math.log(Math.max(longest, 2));
  const y = (error) => 190 - (165 * Math.log(error / low)) / Math.log(high / low);
  pen.fillText("second-moment error × 100,000 (grey: other ages)", 0, 10, width);
  for (const tick of [1, 2, 5, 10, 20, 50, 100, 200, 500]) {
    if (low < tick / 1e5 && tick / 1e5 < high) pen.fillText(tick, 0, y(tick / 1e5));
  }
  pen.textAlign = "right";
  pen.fillText("real digits", width, y(data.perfect) - 9);
  pen.textAlign = "center";
  for (let t = 1; t <= longest; t *= 10) pen.fillText(whole(t), x(t), 203);
  pen.fillText("Gibbs steps from noise", width / 2, 222);
  for (let left = 30; left < width; left += 8) pen.fillRect(left, y(data.perfect), 4, 1);
  for (const each of [...machine.ages.filter((other) => other !== run), run]) {
    pen.beginPath();
    each.times.forEach((t, i) => pen.lineTo(x(t), y(each.errors[i])));
    pen.strokeStyle = themeColour(each === run ? "accent" : "edge");
    pen.lineWidth = each === run ? 2.5 : 0.8;
    pen.stroke();
  }
  pen.beginPath();
  pen.arc(x(run.times[at]), y(run.errors[at]), 6, 0, 2 * Math.PI);
  pen.fill();
  const error = (1e5 * run.errors[at]).toFixed(1);
  readout.textContent = `${machine.name} at age ${run.age}, after ${counted(run.times[at], "step")}: error ${error}`;
}

// Not every machine was trained or sampled for as long. The returned function gives the slider the
// values that there are, moves it to the last one up to the reader's wish, and returns that index.
function choice(name, key, format) {
  let values = [0];
  const range = { min: 0, max: 0, step: 1, value: 0, format: (i) => format(values[i]) };
  const input = slider(row, name, range, () => {});
  input.addEventListener("input", () => {
    wanted[key] = values[input.valueAsNumber];
    draw();
  });
  return (offered) => {
    values = offered;
    input.max = values.length - 1;
    input.value = Math.max(0, values.findLastIndex((value) => value <= wanted[key]));
    input.show();
    return input.valueAsNumber;
  };
}

const offerMachines = choice("Machine", "machine", (i) => data.machines[i].name);
const offerAges = choice("Age", "age", whole);
const offerTimes = choice("Generation time", "time", whole);
Promise.all(all.map(async (run) => (run.bytes = await inflate(run.bits)))).then(draw);
keepDrawn(draw);
