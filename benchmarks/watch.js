// Records, in window.watched, each animation frame in which a chart's drawn marks changed, as well as
// blank frames and remounts, for as long as that variable holds the record. It knows nothing of the panel, so it
// can watch any page of plotly charts.
(slider) => {
  const find = () => [...document.querySelectorAll(".js-plotly-plot")];
  const marks = (plot) =>
    [...plot.querySelectorAll(".trace path, .hm image")].map(
      (mark) => (mark.getAttribute("d") ?? mark.href?.baseVal) + mark.getAttribute("transform"),
    );
  const reading = () => document.querySelector(".ttmrf-reading")?.textContent;
  let plots = find();
  let [value, text] = [slider.value, reading()];
  const shown = plots.map(marks);
  const log = { charts: plots.map(() => []), readings: [], blank: 0, remounts: 0, changes: 0, last: performance.now() };
  window.watched = log;
  addEventListener("pointerdown", (event) => (log.down = event.timeStamp), true);
  addEventListener("pointerup", (event) => (log.up = event.timeStamp), true);

  const sample = () => {
    if (slider.value !== value) [value, log.changes] = [slider.value, log.changes + 1];
    if (reading() !== text) {
      text = reading();
      log.readings.push(performance.now());
    }
    if (plots.length < shown.length || plots.some((plot) => !plot.isConnected)) {
      log.remounts += find().filter((plot) => !plots.includes(plot)).length;
      plots = find();
    }
    shown.forEach((old, index) => {
      const now = plots[index] ? marks(plots[index]) : [];
      if (now.length === 0) {
        log.blank += old.length > 0;
      } else if (now.length !== old.length || now.some((mark, i) => mark !== old[i])) {
        shown[index] = now;
        log.charts[index].push((log.last = performance.now()));
      }
    });
  };

  // A ResizeObserver fires after all of a frame's callbacks, just before it is painted.
  const tick = document.body.appendChild(document.createElement("div"));
  tick.style.cssText = "position:fixed;top:0;height:1px;width:1px;pointer-events:none";
  new ResizeObserver(sample).observe(tick);
  const loop = () => {
    tick.style.width = tick.style.width === "1px" ? "2px" : "1px";
    if (window.watched === log) requestAnimationFrame(loop);
    else tick.remove();
  };
  loop();
};
