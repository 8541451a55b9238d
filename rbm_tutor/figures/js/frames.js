// A slider over pictures that were computed beforehand.

const picture = add(main, "img");
picture.style.cssText = "width:100%;background:white";
const range = { min: 0, max: data.frames.length - 1, step: 1, value: 0, format: (i) => data.values[i] };
const input = slider(main, data.name, range, (i) => {
  picture.src = `data:image/png;base64,${data.frames[i]}`;
  picture.alt = `${data.description} (${data.name}: ${data.values[i]})`;
});
// Unseen copies of all the values keep room for the longest, so that the slider never moves.
for (const textContent of data.values) add(input.parentNode, "span", { className: "spare", textContent });
