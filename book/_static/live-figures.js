// Fits each live figure's frame to the height that its content reports, and tells it the theme.
{
  const frames = () => [...document.querySelectorAll("iframe.live-figure")];
  const page = document.documentElement;
  const tell = (frame) => frame.contentWindow.postMessage({ liveFigureTheme: page.dataset.theme }, "*");

  addEventListener("message", ({ source, data }) => {
    const frame = frames().find((each) => each.contentWindow === source);
    if (!frame || !(data?.liveFigureHeight > 0)) return;
    frame.style.height = `${data.liveFigureHeight}px`;
    tell(frame); // its first report shows that it is listening
  });
  new MutationObserver(() => frames().forEach(tell)).observe(page, { attributeFilter: ["data-theme"] });
}
