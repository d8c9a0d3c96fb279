// What the lecture player needs of the browser: a clicker's keys, and type that shrinks until a step fits.

import { element } from "./dom.js";

const KEYS = { PageDown: 1, PageUp: -1 };
const ARROWS = { ArrowRight: 1, ArrowLeft: -1 }; // Some clickers send these. A control that has the focus keeps them.
// Tried in turn: a scale for the type, and whether the reveal takes the place of the text that set the step up.
const FITS = [
  ...[1, 0.94, 0.88, 0.82].map((scale) => [scale, false]),
  ...[1, 0.94, 0.88, 0.82, 0.76, 0.7].map((scale) => [scale, true]),
];

const changes = new MutationObserver(fit);
let rehearsal = null;
let deck = null; // { stop, stops }

export function render({ parentElement }, { stop, stops, moved }) {
  if (!parentElement.isConnected) return; // A step with another layout has overtaken this call.
  document.querySelector(".st-key-bar")?.toggleAttribute("data-moved", moved);
  if (!stops) return;
  deck = { stop, stops };
  const done = stops.filter((other) => rank(other) <= rank(stop)).length;
  document.querySelector(".st-key-bar")?.style.setProperty("--done", `${(100 * done) / stops.length}%`);
  const stage = document.querySelector(".st-key-lecture");
  if (parseInt(stage.dataset.stop) !== stop[0]) stage.querySelector(".st-key-script")?.scrollTo(0, 0);
  stage.dataset.stop = stop.map(Number).join("-");
  fit();
  rehearsal ??= setTimeout(rehearse, 500);
}

/** Load plotly and draw once out of sight, since its first chart takes twice as long as a later one. */
async function rehearse() {
  const { Plotly } = await import("./plotly.js");
  if (document.querySelector(".js-plotly-plot")) return;
  const plot = document.body.appendChild(element("div", { style: "position: fixed; visibility: hidden" }));
  const traces = [
    { y: [1, 2], text: ["a", "b"], mode: "lines+markers+text" },
    { type: "heatmap", z: [[1, 2]], showscale: false },
  ];
  await Plotly.newPlot(plot, traces, { showlegend: true }, { displayModeBar: false });
  Plotly.purge(plot);
  plot.remove();
}

const rank = ([step, revealed]) => 2 * step + Number(revealed);

/**
 * Go by the address, as the browser's own Back does. No press is lost while the server is still busy with the
 * one before, since each starts from where the last has led.
 */
function move(direction) {
  const address = new URL(location.href);
  const query = address.searchParams;
  const named = [Number(query.get("step")), query.get("reveal") === "1"];
  const here = rank(deck.stops.some(([step]) => step === named[0]) ? named : deck.stop);
  const ahead = deck.stops.filter((stop) => direction * (rank(stop) - here) > 0);
  if (ahead.length === 0) return;
  const [step, revealed] = ahead.at(direction > 0 ? 0 : -1);
  query.set("step", step);
  if (revealed) query.set("reveal", "1");
  else query.delete("reveal");
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

function press(event) {
  const idle = event.target === document.body || event.target.matches?.("[data-testid=stMain], .st-key-bar button");
  const direction = KEYS[event.key] ?? (idle && ARROWS[event.key]);
  const playing = deck && document.querySelector(".st-key-bar"); // The bar stays while the layout changes.
  if (!direction || !playing || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat) move(direction);
}

function fit() {
  const script = document.querySelector(".st-key-script");
  if (!script) return;
  changes.observe(script, { childList: true, characterData: true, subtree: true });
  const top = script.getBoundingClientRect().top + script.closest("[data-testid=stMain]").scrollTop;
  script.style.setProperty("--above-stage", `${Math.ceil(top)}px`);
  const formulas = [...script.querySelectorAll(".katex-display")];
  const fits = () =>
    script.scrollHeight <= script.clientHeight + 1 && formulas.every((it) => it.scrollWidth <= it.clientWidth + 1);
  for (const [scale, folded] of FITS) {
    script.style.setProperty("--scale", scale);
    script.toggleAttribute("data-folded", folded && script.querySelector(".st-key-reveal") !== null);
    if (fits()) break;
  }
}

addEventListener("keydown", press, { capture: true });
addEventListener("resize", fit);
document.fonts.addEventListener("loadingdone", fit);
