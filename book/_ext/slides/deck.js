// Turns the pages, and fits the slides to the window.
"use strict";

const stage = document.querySelector("main");
const slides = [...stage.querySelectorAll("section")];
const liveFrames = [...stage.querySelectorAll("iframe")];
const notesButton = document.getElementById("notes");
let current = 0;
let lectern; // a second window, with the notes

function show(index) {
  current = Math.max(0, Math.min(slides.length - 1, index));
  slides.forEach((slide, i) => {
    slide.inert = i !== current;
    slide.classList.remove("answered"); // however one comes back, the room votes first
  });
  stage.querySelector("nav output").textContent = `${current + 1} / ${slides.length}`;
  history.replaceState(null, "", `#${current + 1}`);
  if (lectern && !lectern.closed) fillLectern();
}

// The second window has no MathJax, so it shows the MathML that is there for screen readers.
function fillLectern() {
  const headline = (slide) => slide?.querySelector("h1, h2").innerHTML ?? "the end";
  const part = (name) => slides[current].querySelector(name)?.innerHTML ?? "";
  lectern.document.body.innerHTML = `<title>Speaker's notes</title>
    <style>body { font: 22px/1.4 system-ui, sans-serif; margin: 1em } mjx-math { display: none }</style>
    <h2>${current + 1}. ${headline(slides[current])}</h2>${part(".notes")}
    <blockquote>${part(".answer")}</blockquote><hr>Next: ${headline(slides[current + 1])}`;
}

function openLectern() {
  lectern = open("", "notes", "width=700,height=500");
  if (!lectern) return; // the browser refused, and says so itself
  lectern.onkeydown = press;
  fillLectern();
}

function toggleNotes() {
  notesButton.ariaPressed = stage.classList.toggle("with-notes");
}

// A question's answer appears before the page turns.
function forward() {
  const waiting = slides[current].matches(":has(.answer):not(.answered)");
  if (waiting) slides[current].classList.add("answered");
  else show(current + 1);
}

const back = () => show(current - 1);

// Scales a live figure to its box. Words never shrink: a slide that is too full is to be rewritten.
function fit(frame) {
  const box = frame.parentElement;
  frame.style.scale = Math.min(box.clientWidth / frame.offsetWidth, box.clientHeight / frame.offsetHeight);
}

// The chapter's equations are written for the page, and a long one needs smaller type.
function narrow(formula) {
  for (let size = 36; size >= 24; size -= 2) {
    formula.style.fontSize = `${size}px`;
    if (formula.scrollWidth <= formula.clientWidth) break;
  }
}

function layOut() {
  const scale = Math.min(innerWidth / 1280, innerHeight / 720);
  stage.style.width = `${innerWidth / scale}px`;
  stage.style.height = `${innerHeight / scale}px`;
  stage.style.scale = scale;
  liveFrames.forEach(fit);
  stage.querySelectorAll(".equation .exhibit").forEach(narrow);
}

const keys = {
  ArrowRight: forward, ArrowDown: forward, PageDown: forward, " ": forward,
  ArrowLeft: back, ArrowUp: back, PageUp: back,
  Home: () => show(0),
  End: () => show(slides.length - 1),
  f: () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()),
  n: toggleNotes,
  s: openLectern,
};

function press(event) {
  const action = keys[event.key] ?? keys[event.key.toLowerCase()];
  const pressesButton = event.key === " " && event.target.matches("button");
  if (!action || pressesButton || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
}
addEventListener("keydown", press);

for (const [id, action] of Object.entries({ back, on: forward, notes: toggleNotes })) {
  document.getElementById(id).onclick = (event) => {
    // A button that kept the focus after a click would take the space bar. One reached by Tab keeps it.
    if (event.detail) event.currentTarget.blur();
    action();
  };
}

// A live figure reports the height of its content, and passes on a clicker's keys (see guest.html).
addEventListener("message", ({ source, data }) => {
  const frame = liveFrames.find((each) => each.contentWindow === source);
  if (!frame) return;
  if (data?.liveFigureHeight > 0) {
    frame.style.height = `${data.liveFigureHeight}px`;
    fit(frame);
  } else if (["PageDown", "PageUp"].includes(data?.slideKey)) {
    frame.blur();
    focus();
    keys[data.slideKey]();
  }
});

const followAddress = () => show((parseInt(location.hash.slice(1)) || 1) - 1);
addEventListener("hashchange", followAddress);
addEventListener("resize", layOut);
window.MathJax = {
  // By itself, MathJax would measure the scaled stage and take that for the size of the text.
  chtml: { matchFontHeight: false, scale: 1.12 },
  startup: { pageReady: () => MathJax.startup.defaultPageReady().then(() => document.fonts.ready).then(layOut) },
};
followAddress();
layOut();
