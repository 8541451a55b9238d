// The error against the generation time, on logarithmic axes. Errors are shown times 100,000.

const label = ({ scheme, k }) => `${scheme}-${k}`;

// `run` is a Training, `before` an earlier one or null, and `chosen` the time of the samples shown.
function drawErrors([pen, width], run, before, chosen) {
  const { times, k } = run.settings, latest = run.curves.at(-1);
  const curves = [...run.curves, ...(before?.curves.slice(-1) ?? [])];
  const errors = curves.flatMap((curve) => curve.points.map((point) => point.error));
  const low = 0.6 * Math.min(run.floor, ...errors), high = 1.3 * Math.max(20 * run.floor, ...errors);
  const [left, right, top, bottom] = [32, width - 14, 40, 220];
  const x = (t) => left + 8 + ((right - left - 8) * Math.log(t)) / Math.log(times.at(-1));
  const y = (error) => bottom - ((bottom - top) * Math.log(error / low)) / Math.log(high / low);

  function line(corners, colour, thickness, dashes = []) {
    pen.beginPath();
    for (const corner of corners) pen.lineTo(...corner);
    Object.assign(pen, { strokeStyle: themeColour(colour), lineWidth: thickness });
    pen.setLineDash(dashes);
    pen.stroke();
  }
  const along = ({ points }) => points.map(({ t, error }) => [x(t), y(error)]);

  pen.fillText("Second-moment error × 100,000", 0, 9);
  pen.textAlign = "right";
  for (const tick of [0.3, 1, 3, 10, 30, 100, 300, 1000]) {
    if (low < tick / 1e5 && tick / 1e5 < high) pen.fillText(tick, left - 6, y(tick / 1e5));
  }
  pen.fillText("real data", right, y(run.floor) - 9);
  pen.textAlign = "center";
  for (const t of [1, 2, 3, 5, 10, 20, 50, 100]) pen.fillText(t, x(t), bottom + 12);
  pen.fillText("generation time t (Gibbs steps from noise)", width / 2, bottom + 32);
  pen.fillText(`k = ${k}`, x(k), top - 9);
  line([[left, top], [left, bottom], [right, bottom]], "edge", 1);
  line([[left, y(run.floor)], [right, y(run.floor)]], "ink", 1, [2, 4]);
  line([[x(k), top], [x(k), bottom]], "ink", 1, [2, 4]);

  for (const younger of run.curves.slice(0, -1)) line(along(younger), "edge", 1);
  if (before) line(along(before.curves.at(-1)), "before", 2, [7, 4]);
  if (!latest) return;
  line(along(latest), "accent", 3);
  pen.beginPath();
  pen.arc(...along(latest)[times.indexOf(chosen)], 5, 0, 2 * Math.PI);
  pen.fill();
}
