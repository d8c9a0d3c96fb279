// One chart: draws each figure in the cheapest way that gives the same picture, and keeps the zoom.

import { element, keepTallest, same, setText } from "./dom.js";
import { decodedData, plottable } from "./figure.js";
import { labelsThatFit, lookOf } from "./look.js";
import { DATA_KEYS, Plotly, patch } from "./plotly.js";

const CONFIG = { displayModeBar: false, showSendToCloud: false, doubleClick: false, showTips: false };
const AXES = ["xaxis", "yaxis", "yaxis2"];
const LEAST_FILL = 0.2; // An axis that is held gives way once the data fill less of it than this.
const HEADROOM = 0.25; // It grows by this share more than it must, so that it need not move again in the next frame.
const QUIET_FRAMES = 3; // A new layout settles in steps, or replaces the chart, so a redraw waits for as many.
// What a key does to a focused chart: the axes' new length, and how far x and y move, as shares of the old length.
const KEYS = {
  "+": [0.8, 0, 0],
  "=": [0.8, 0, 0],
  "-": [1.25, 0, 0],
  ArrowLeft: [1, -0.1, 0],
  ArrowRight: [1, 0.1, 0],
  ArrowDown: [1, 0, -0.1],
  ArrowUp: [1, 0, 0.1],
};

export class Chart {
  #caption = element("figcaption");
  #plot = element("div", { className: "ttmrf-canvas", role: "img", tabIndex: 0, ariaKeyShortcuts: "Plus - 0" });
  #reset = element("button", { className: "ttmrf-reset", hidden: true, onclick: () => this.#unzoom() }, "Reset zoom");
  #observer = new ResizeObserver(() => this.#restyleAfter(this.#drawn ? QUIET_FRAMES : 0));
  #captionObserver = keepTallest(this.#caption);
  #onDark;
  #onClick;
  #look = null;
  #labels = 1; // the factor on their size at which they fit
  #restyleRequest = 0;
  #figure = null;
  #hold = false;
  #drawn = null; // { parts, look, data, ranges } of what is on screen
  #zoom = {};
  #canPatch = true;

  /** @param onClick gets a slider's key and the coordinate clicked */
  constructor(name, onDark, onClick) {
    this.node = element("figure", { className: "ttmrf-chart" }, this.#caption, this.#plot, this.#reset);
    this.node.style.gridArea = this.node.dataset.chart = name;
    [this.#onDark, this.#onClick] = [onDark, onClick];
    this.#plot.onkeydown = (event) => this.#press(event);
    this.#observer.observe(this.#plot);
  }

  /** With `hold`, the axes stay where they are while the figure fits them. */
  show(figure, hold) {
    this.#figure = figure;
    this.#hold = hold;
    setText(this.#caption, figure.title);
    this.#plot.ariaLabel = figure.title;
    this.#draw();
  }

  destroy() {
    cancelAnimationFrame(this.#restyleRequest);
    this.#observer.disconnect();
    this.#captionObserver.disconnect();
    Plotly.purge(this.#plot);
  }

  /** Follow the theme, the mode and the size. */
  restyle() {
    this.#measure();
    this.#draw();
  }

  /** The ranges that the user has chosen, by axis. */
  get zoom() {
    return { ...this.#zoom };
  }

  #restyleAfter(frames) {
    cancelAnimationFrame(this.#restyleRequest);
    if (frames === 0) this.restyle();
    else this.#restyleRequest = requestAnimationFrame(() => this.#restyleAfter(frames - 1));
  }

  #measure() {
    const { width, height } = this.#plot.getBoundingClientRect();
    const size = { width: Math.floor(width), height: Math.floor(height) };
    const look = Math.min(width, height) >= 10 ? { ...size, ...lookOf(this.#plot) } : null;
    if (!same(look, this.#look)) [this.#look, this.#labels] = [look, 1];
  }

  #draw() {
    if (!this.#figure || !this.#look) return;
    const parts = JSON.stringify([this.#figure.data, this.#figure.layout], withoutData);
    if (parts !== this.#drawn?.parts) this.#measure(); // New text may have changed the size, and one redraw will do.
    if (!this.#look) return;
    const next = {
      parts,
      look: [this.#look, this.#labels],
      data: this.#figure.data.map((trace) => DATA_KEYS.map((key) => trace[key]?.bdata ?? trace[key]).join("\n")),
      ranges: this.#ranges(),
    };
    const patchable = this.#canPatch && parts === this.#drawn?.parts && same(next.look, this.#drawn.look);
    if (!patchable || !this.#patch(next)) this.#react(next);
    this.#drawn = next;
    if (!this.#hold && this.#reset.hidden) this.#fitLabels();
  }

  #fitLabels() {
    const labels = labelsThatFit(this.#plot, this.#labels);
    if (labels === this.#labels) return;
    this.#labels = labels;
    this.#draw();
  }

  #ranges() {
    const ranges = {};
    const headroom = this.#figure.layout.yaxis.scaleanchor ? 0 : HEADROOM; // A picture keeps its size.
    for (const axis of AXES.filter((name) => name in this.#figure.layout)) {
      const [wanted, held] = [this.#figure.layout[axis].range, this.#drawn?.ranges[axis]];
      ranges[axis] = this.#zoom[axis] ?? (this.#hold && held ? givingWay(held, wanted, headroom) : wanted);
    }
    return ranges;
  }

  #patch({ data, ranges }) {
    const changes = new Map();
    this.#figure.data.forEach((trace, index) => {
      if (data[index] !== this.#drawn.data[index]) changes.set(index, decodedData(trace));
    });
    const moved = Object.entries(ranges).filter(([axis, range]) => `${range}` !== `${this.#drawn.ranges[axis]}`);
    if (moved.length > 0 && this.#figure.layout.yaxis.scaleanchor) return false; // Its domain must be refitted.
    try {
      patch(this.#plot, changes, Object.fromEntries(moved.map(([axis, range]) => [`${axis}.range`, [...range]])));
    } catch (error) {
      console.warn("Falling back to Plotly.react:", error);
      this.#canPatch = false;
    }
    return this.#canPatch;
  }

  #react({ ranges }) {
    const { data, layout } = plottable(this.#figure, ranges, { ...this.#look, labels: this.#labels }, this.#onDark);
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // A swipe scrolls the page.
    Plotly.react(this.#plot, data, layout, CONFIG);
    if (!this.#drawn) this.#listen();
  }

  #listen() {
    this.#plot.on("plotly_relayout", (change) => {
      // Only the mouse names a range's ends one by one.
      for (const axis of AXES.filter((name) => `${name}.range[0]` in change || `${name}.range[1]` in change)) {
        this.#zoom[axis] = this.#drawn.ranges[axis] = [...this.#plot.layout[axis].range];
        this.#reset.hidden = false;
      }
    });
    this.#plot.on("plotly_doubleclick", () => this.#unzoom());
    this.#plot.on("plotly_click", ({ points, xvals, yvals }) => {
      const [point] = points;
      if (point?.data.customdata) this.#onClick(point.data.legendgroup, point.data.customdata[point.pointNumber]);
      [xvals, yvals].forEach((values, axis) => {
        const key = this.#figure.click[axis];
        if (key && Number.isFinite(values?.[0])) this.#onClick(key, values[0]);
      });
    });
  }

  #press(event) {
    if (!this.#drawn || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "0") this.#unzoom();
    const [length, across, up] = KEYS[event.key] ?? [];
    if (!length || (length === 1 && this.#reset.hidden)) return; // Until there is a zoom, arrows are the page's.
    event.preventDefault();
    event.stopPropagation();
    for (const [axis, [from, to]] of Object.entries(this.#drawn.ranges)) {
      if (this.#figure.layout[axis].fixedrange) continue;
      const middle = (from + to) / 2 + (axis === "xaxis" ? across : up) * (to - from);
      this.#zoom[axis] = [-0.5, 0.5].map((side) => middle + side * length * (to - from));
      this.#reset.hidden = false;
    }
    this.#draw();
  }

  #unzoom() {
    this.#zoom = {};
    if (document.activeElement === this.#reset) this.#plot.focus();
    this.#reset.hidden = true;
    this.show(this.#figure, false);
  }
}

/** A JSON replacer that leaves out whatever `patch` can change. */
function withoutData(key, value) {
  return key === "range" || (DATA_KEYS.includes(key) && typeof value === "object") ? null : value;
}

/** `held` for as long as it suits `wanted`. */
function givingWay(held, wanted, headroom) {
  const [from, to] = wanted.map((end) => (end - held[0]) / (held[1] - held[0]));
  if (from >= 0 && to <= 1 && to - from >= LEAST_FILL) return held;
  const spare = headroom * (wanted[1] - wanted[0]);
  return [wanted[0] - (from < 0 ? spare : 0), wanted[1] + (to > 1 ? spare : 0)];
}
