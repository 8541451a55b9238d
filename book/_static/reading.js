// What the theme lacks: enlarged figures, a cue on what scrolls, and links that reach their target.
addEventListener("DOMContentLoaded", () => {
  const all = (selector) => document.querySelectorAll(selector);
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // A figure is a button that shows it large, over the page.
  for (const image of all("article figure img:not(a img), article .cell_output > img")) {
    const button = make("button", { className: "enlarge", title: "Enlarge" });
    image.replaceWith(button);
    button.append(image);
    button.onclick = () => {
      const dialog = document.body.appendChild(make("dialog", { className: "enlarged", ariaLabel: "Figure" }));
      const view = make("div", { tabIndex: 0, role: "group", ariaLabel: "The figure, enlarged" });
      view.append(make("img", { src: image.src, alt: image.alt }));
      dialog.append(view, make("button", { textContent: "Close" }));
      dialog.onclick = () => dialog.close();
      dialog.onclose = () => dialog.remove();
      dialog.onkeydown = (event) => event.stopPropagation(); // Sphinx takes Escape and the arrows
      dialog.showModal();
      cue.observe(view);
    };
  }

  // Phones hide their scroll bars, so whatever is cut off says so.
  const mark = (box) => {
    const cut = box.scrollWidth > box.clientWidth + 1;
    box.classList.toggle("cut-off", cut);
    if (cut) box.tabIndex = 0;
  };
  const cue = new ResizeObserver((changes) => {
    requestAnimationFrame(() => changes.forEach(({ target }) => mark(target)));
  });
  const scrollers = "pre, .pst-scrollable-table-container, .output.text_html, div.math > mjx-container";
  const watch = () => all(`article :is(${scrollers})`).forEach((box) => cue.observe(box));
  watch();

  // The phone's drawers would stay over a link's target on the same page.
  for (const drawer of all("#pst-primary-sidebar-modal, #pst-secondary-sidebar-modal")) {
    drawer.addEventListener("click", ({ target }) => target.closest("a[href]") && drawer.close());
  }

  // A link's target is unfolded, and held in view while equations and figures take their sizes.
  const target = () => document.querySelector(":target");
  const reveal = () => {
    for (let box = target(); box; box = box.parentElement) {
      if (box.matches("details")) box.open = true;
      if (box.matches(".toggle-hidden")) box.querySelector(".toggle-button").click();
    }
    target()?.scrollIntoView({ behavior: "instant" });
  };
  const hold = new ResizeObserver(reveal);
  // After a reload or the Back button, the browser restores the reader's own place.
  if (performance.getEntriesByType("navigation")[0].type === "navigate") hold.observe(document.body);
  for (const move of ["wheel", "pointerdown", "keydown", "blur"]) addEventListener(move, () => hold.disconnect());
  addEventListener("hashchange", () => target()?.closest("details, .toggle-hidden") && reveal());

  addEventListener("load", () => window.MathJax?.startup?.promise.then(watch));
});
