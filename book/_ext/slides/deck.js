// Turns the pages, and fits the slides to the window.
"use strict";

const stage = document.querySelector("main");
const slides = [...stage.querySelectorAll("section")];
let current = 0;

function show(index) {
  current = Math.max(0, Math.min(slides.length - 1, index));
  slides.forEach((slide, i) => (slide.inert = i !== current));
  stage.querySelector("nav output").textContent = `${current + 1} / ${slides.length}`;
  history.replaceState(null, "", `#${current + 1}`);
}

// A question's answer appears before the page turns.
function forward() {
  const waiting = slides[current].matches(":has(.answer):not(.answered)");
  if (waiting) slides[current].classList.add("answered");
  else show(current + 1);
}

function back() {
  slides[current].classList.remove("answered");
  show(current - 1);
}

// Shrinks the words until nothing sticks out, and scales a live figure to its box.
function fit(slide) {
  const content = slide.querySelector(".content");
  const spills = () =>
    content.scrollHeight > content.clientHeight + 1 || content.scrollWidth > content.clientWidth + 1;
  const frame = slide.querySelector("iframe");
  if (frame) {
    const box = frame.parentElement;
    frame.style.scale = Math.min(box.clientWidth / frame.offsetWidth, box.clientHeight / frame.offsetHeight);
  }
  for (let percent = 100; percent >= 50; percent -= 4) {
    slide.style.setProperty("--fit", percent / 100);
    if (!spills()) break;
  }
}

function layOut() {
  const scale = Math.min(innerWidth / 1280, innerHeight / 720);
  stage.style.width = `${innerWidth / scale}px`;
  stage.style.height = `${innerHeight / scale}px`;
  stage.style.scale = scale;
  slides.forEach(fit);
}

const keys = {
  ArrowRight: forward, ArrowDown: forward, PageDown: forward, " ": forward,
  ArrowLeft: back, ArrowUp: back, PageUp: back,
  Home: () => show(0),
  End: () => show(slides.length - 1),
  f: () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()),
};
addEventListener("keydown", (event) => {
  const pressesButton = event.key === " " && event.target.matches("button");
  if (!keys[event.key] || pressesButton || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  keys[event.key]();
});
document.getElementById("back").onclick = back;
document.getElementById("on").onclick = forward;

// A live figure reports the height of its content.
addEventListener("message", ({ source, data }) => {
  const slide = slides.find((each) => each.querySelector("iframe")?.contentWindow === source);
  if (!slide || !(data?.liveFigureHeight > 0)) return;
  slide.querySelector("iframe").style.height = `${data.liveFigureHeight}px`;
  fit(slide);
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
