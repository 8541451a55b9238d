// What all live figures share: controls, canvases and the clock.

const main = document.querySelector("main");

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

const box = (parent, className, textContent = "") => add(parent, "div", { className, textContent });
const button = (parent, textContent, onclick) => add(parent, "button", { textContent, onclick });
const counted = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const themeColour = (name) => getComputedStyle(main).getPropertyValue(`--${name}`);

// The theme is the system's, until the book's page names its own. Not every browser tells a frame.
const system = matchMedia("(prefers-color-scheme: dark)");
let pageTheme;

function applyTheme() {
  document.documentElement.dataset.theme = pageTheme ?? (system.matches ? "dark" : "light");
  dispatchEvent(new Event("themechange"));
}

system.addEventListener("change", applyTheme);
addEventListener("message", ({ source, data }) => {
  if (source !== parent || !["light", "dark"].includes(data?.liveFigureTheme)) return;
  pageTheme = data.liveFigureTheme;
  applyTheme();
});
applyTheme();

// A canvas keeps its old size and colours until it is drawn again.
function keepDrawn(draw) {
  new ResizeObserver(draw).observe(main);
  addEventListener("themechange", draw);
}

// The inverse of `pack` in frame.py.
function unpack({ scale, base64 }) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return Float32Array.from(new Int16Array(bytes.buffer), (n) => n * scale);
}

// Calls `onchange` with the first value too. After moving it from a script, call its `show`.
function slider(parent, name, { min, max, step, value, format = (x) => x.toFixed(2) }, onchange) {
  const label = add(parent, "label", { textContent: name, className: "slider" });
  const output = add(label, "output", { ariaHidden: "true" });
  const input = add(label, "input", { type: "range", min, max, step, value, ariaLabel: name });
  input.show = () => (input.ariaValueText = output.textContent = format(input.valueAsNumber));
  input.oninput = () => {
    input.show();
    onchange(input.valueAsNumber);
  };
  input.oninput();
  return input;
}

// A canvas with one pixel for each unit: dark for 1, light for 0 or -1.
function pixels(parent, side, ariaLabel) {
  const options = { width: side, height: side, className: "pixels", role: "img", ariaLabel };
  const canvas = add(parent, "canvas", options);
  const image = new ImageData(side, side);
  canvas.show = (values) => {
    values.forEach((value, i) => {
      const x = Math.max(value, 0);
      image.data[4 * i] = 238 - 211 * x;
      image.data[4 * i + 1] = 241 - 202 * x;
      image.data[4 * i + 2] = 245 - 194 * x;
      image.data[4 * i + 3] = 255;
    });
    canvas.getContext("2d").putImageData(image, 0, 0);
  };
  return canvas;
}

// A canvas for graphs. The returned function clears it and gives its context and width.
function sheet(parent, height, ariaLabel) {
  const canvas = add(parent, "canvas", { role: "img", ariaLabel });
  canvas.style.height = `${height}px`;
  return () => {
    const width = canvas.clientWidth;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "13px system-ui, sans-serif";
    pen.textBaseline = "middle";
    pen.fillStyle = themeColour("ink");
    return [pen, width];
  };
}

// The last `length` values of a quantity between `lowest` (-1 or 0) and 1.
function trace(parent, name, unit, length = 300, lowest = -1) {
  const begin = sheet(parent, 120, `${name} over the last ${length} ${unit}`);
  const values = [];
  const y = (value) => 10 + (88 * (1 - value)) / (1 - lowest);
  const ticks = [1, 0, -1].filter((tick) => tick >= lowest);
  return {
    push(value) {
      if (values.push(value) > length) values.shift();
    },
    draw() {
      const [pen, width] = begin();
      pen.fillText(`${name}, last ${length} ${unit}`, 24, 112, width - 24);
      for (const tick of ticks) pen.fillText(String(tick).replace("-", "−"), 0, y(tick));
      pen.fillStyle = themeColour("edge");
      for (const tick of ticks) pen.fillRect(24, y(tick), width, 0.5);
      values.forEach((value, t) => pen.lineTo(24 + ((width - 24) * t) / length, y(value)));
      pen.strokeStyle = themeColour("accent");
      pen.lineWidth = 1.5;
      pen.stroke();
    },
  };
}

// Calls `step` and `draw` up to `rate` times a second, with buttons to pause and to step by hand.
// It rests while off screen, and starts paused for a reader who prefers reduced motion.
function clock(parent, rate, step, draw) {
  const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  let playing, visible, waiting, last = 0;
  const toggle = button(parent, "", () => play(!playing));
  toggle.style.minWidth = "5em";
  button(parent, "Step", () => {
    play(false);
    step();
    draw();
  });
  function frame(now) {
    waiting = false;
    if (!playing || !visible) return;
    if (now - last >= 1000 / rate - 2) {
      last = now;
      step();
      draw();
    }
    wake();
  }
  function wake() {
    if (!waiting) waiting = requestAnimationFrame(frame);
  }
  function play(on) {
    playing = on;
    toggle.textContent = on ? "Pause" : "Play";
    wake();
  }
  new IntersectionObserver((entries) => {
    visible = entries.at(-1).isIntersecting;
    wake();
  }).observe(main);
  keepDrawn(draw);
  main.addEventListener("input", draw); // a paused figure follows its sliders too
  play(!calm);
  return { pause: () => play(false), resume: () => play(!calm) };
}

// Lets the book's page fit the frame to its content.
new ResizeObserver(() => {
  parent.postMessage({ liveFigureHeight: Math.ceil(main.getBoundingClientRect().height) }, "*");
}).observe(main);
