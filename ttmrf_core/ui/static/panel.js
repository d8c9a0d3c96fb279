// The live panel: sliders, charts and a reading. It asks for frames until it has the last one for the
// current settings, and commits those to the address bar when the hand comes to rest.

import { Chart } from "./chart.js";
import { element, keepTallest, same, setText } from "./dom.js";
import { Fit } from "./fit.js";
import { Lanes } from "./lanes.js";
import { Sliders } from "./sliders.js";
import { Status } from "./status.js";

const REST_MS = 150; // A run of key presses is one move, and one step in the browser's history.
const panels = new WeakMap();
let newest = null;

/** Streamlit calls this whenever the fragment has run. */
export function render(component, data) {
  const parent = component.parentElement;
  if (panels.get(parent)?.view !== data.view) {
    panels.get(parent)?.destroy();
    panels.set(parent, new Panel(parent, data));
  }
  if (parent.isConnected) newest = panels.get(parent); // Another view's panel may have overtaken this call.
  panels.get(parent).update(component, data);
  // Streamlit also runs this clean-up when new data overtakes a call, with the panel still on the page.
  return () => setTimeout(() => parent.isConnected || panels.get(parent).destroy());
}

/** What the panel on the page shows at this moment, or nothing if there is no panel. */
export const snapshot = () => newest?.snapshot();

class Panel {
  #node = element("div", { className: "ttmrf-panel" });
  #notes = element("div", { className: "ttmrf-notes", role: "alert", hidden: true });
  #reading = element("p", { className: "ttmrf-reading", ariaLive: "polite" });
  #status = new Status();
  #sliders = new Sliders({ onMove: (key, value) => this.#move(key, value), onGrab: () => (this.#grabbed = true) });
  #charts = new Map();
  #fit = new Fit(this.#node);
  #readingObserver = keepTallest(this.#reading);
  #arrangement;
  #listeners = new AbortController();
  #lanes;
  #component;

  #visit = null;
  #link = null; // the settings in the address bar
  #unconfirmed = []; // commits that may be in the address bar, though the server has not said so yet
  #query = {}; // replaced, never changed, so that a reply can tell whether it is still current
  #linkNotes = [];
  #digest = "";
  #shown = null;
  #conceal = false;
  #settled = false;
  #formulaDue = false;
  #formulaAsked = false; // again, for these settings

  #grabbed = false;
  #moving = false;
  #restTimer = 0;
  #pauseTimer = 0;
  #frame = null;
  #paintRequest = 0;
  #paintDue = false;

  constructor(parent, { view, arrangement, onDark }) {
    [this.view, this.#arrangement] = [view, arrangement];
    this.#node.append(...this.#sliders.nodes, this.#notes, this.#grid(onDark), this.#reading, this.#status.node);
    parent.append(this.#node);
    Object.assign(this.#node.dataset, { view, lane: "fragment" });
    this.#lanes = new Lanes({
      onReply: (reply, query) => this.#take(reply, query),
      onLost: (silent) => {
        if (silent) this.#status.show("Waiting for the server to answer…");
        this.#ask();
      },
      rerun: (message) => this.#component.setStateValue("message", { ...message, visit: this.#visit }),
      onLane: (lane) => (this.#node.dataset.lane = lane),
    });
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, () => this.#release(), { signal: this.#listeners.signal });
    }
  }

  update(component, { visit, link, notes, reply, formulaSettled, shown, conceal }) {
    this.#fit.watch();
    if (!same([shown, conceal], [this.#shown, this.#conceal])) {
      [this.#shown, this.#conceal, this.#digest, this.#settled] = [shown, conceal, "", false];
    }
    const own = this.#unconfirmed.findLastIndex((query) => same(query, link));
    const [newVisit, newLink] = [visit !== this.#visit, own < 0 && !same(link, this.#link)];
    this.#unconfirmed = newVisit ? [] : this.#unconfirmed.slice(own + 1);
    [this.#component, this.#visit, this.#link, this.#formulaDue] = [component, visit, link, !formulaSettled];
    if (newVisit) {
      this.#lanes.reset();
      this.#formulaAsked = false;
    }
    if (newVisit && (newLink || same(link, this.#query))) {
      // A first visit, Back, or a control outside the panel.
      clearTimeout(this.#restTimer);
      [this.#query, this.#linkNotes, this.#moving, this.#settled] = [link, notes, false, false];
      const opening = JSON.parse(reply);
      if (opening?.id === 0) this.#take(opening, link);
      else this.#ask(); // Streamlit has remounted the panel in the middle of a visit.
    } else if (newVisit) {
      // The server is back after a break, and has missed what was moved meanwhile.
      this.#ask();
      if (!this.#moving) this.#rest();
    } else if (reply) {
      this.#lanes.receive(reply);
    }
    this.#refreshFormula();
  }

  snapshot() {
    const zooms = Object.fromEntries([...this.#charts].map(([name, chart]) => [name, chart.zoom]));
    return { request: this.#request(), arrangement: this.#arrangement, zooms };
  }

  destroy() {
    if (newest === this) newest = null;
    this.#readingObserver.disconnect();
    this.#lanes.close();
    this.#listeners.abort();
    clearTimeout(this.#restTimer);
    clearTimeout(this.#pauseTimer);
    this.#fit.stop();
    cancelAnimationFrame(this.#paintRequest);
    for (const chart of this.#charts.values()) chart.destroy();
    this.#node.remove();
  }

  #grid(onDark) {
    const { cells, widths, heights } = this.#arrangement;
    const grid = element("div", { className: "ttmrf-charts" });
    const tracks = (sizes) => sizes.map((size) => `minmax(0, ${size}fr)`).join(" ");
    grid.style.gridTemplateAreas = cells.map((row) => `"${row}"`).join(" ");
    grid.style.gridTemplateColumns = tracks(widths);
    grid.style.gridTemplateRows = tracks(heights);
    for (const name of new Set(cells.flatMap((row) => row.split(" ")))) {
      this.#charts.set(name, new Chart(name, onDark, (key, target) => this.#sliders.moveNear(key, target)));
      grid.append(this.#charts.get(name).node);
    }
    // The style sheet gives the grid's colour a transition, so that a change of theme raises an event.
    grid.ontransitionend = ({ target }) => target === grid && this.#charts.forEach((chart) => chart.restyle());
    return grid;
  }

  #request() {
    return { view: this.view, query: this.#query, sliders: this.#digest, conceal: this.#conceal };
  }

  #ask() {
    if (this.#settled) return;
    if (!this.#lanes.busy) this.#lanes.ask(this.#request(), this.#query);
    this.#node.ariaBusy = "true";
  }

  #move(key, value) {
    this.#query = { ...this.#query, [key]: value };
    [this.#linkNotes, this.#settled, this.#moving, this.#formulaAsked] = [[], false, true, false];
    this.#ask();
    clearTimeout(this.#restTimer);
    this.#restTimer = setTimeout(() => this.#grabbed || this.#rest(), REST_MS);
  }

  #release() {
    if (this.#grabbed && this.#moving) this.#rest();
    this.#grabbed = false;
  }

  #rest() {
    clearTimeout(this.#restTimer);
    this.#moving = false;
    this.#unconfirmed.push(this.#query);
    this.#lanes.commit(this.#request());
    this.#requestPaint();
  }

  #take(reply, query) {
    const current = query === this.#query;
    this.#settled = current && reply.settled;
    if (reply.sliders) this.#sliders.rebuild(reply.sliders, this.#shown);
    this.#digest = reply.digest;
    if (current) this.#sliders.show(reply.thumbs);
    if (this.#settled && !this.#moving) this.#query = reply.query;
    clearTimeout(this.#pauseTimer);
    const pause = current && reply.frame?.progress?.pause;
    if (pause) this.#pauseTimer = setTimeout(() => this.#ask(), 1000 * pause);
    else this.#ask(); // before drawing, so that the server works meanwhile

    const notes = [...this.#linkNotes, ...reply.notes];
    setText(this.#notes, notes.join(" "));
    this.#notes.hidden = notes.length === 0;
    const progress = reply.frame?.progress;
    if (progress) this.#status.show(progress.task, progress.share);
    else if (reply.waiting) this.#status.show(reply.waiting);
    else if (reply.frame || reply.settled) this.#status.hide();
    if (reply.frame) this.#frame = reply.frame;
    else if (reply.settled) this.#frame = { charts: [], reading: "" }; // The view failed; a note says why.
    this.#requestPaint();
    this.#refreshFormula();
  }

  /** The fragment shows the formula, and may have run before the result was there. */
  #refreshFormula() {
    if (this.#formulaDue && !this.#formulaAsked && this.#settled && !this.#moving) {
      this.#formulaAsked = true;
      this.#lanes.refresh(this.#request());
    }
  }

  /** At once, so as to be done before the next reply comes, but no more than once for each refresh of the screen. */
  #requestPaint() {
    this.#paintDue = this.#paintRequest !== 0;
    if (this.#paintDue) return;
    this.#paintRequest = requestAnimationFrame(() => {
      this.#paintRequest = 0;
      if (this.#paintDue) this.#requestPaint();
    });
    this.#paint();
  }

  #paint() {
    this.#node.ariaBusy = String(!this.#settled || this.#moving);
    if (!this.#frame) return;
    setText(this.#reading, this.#frame.reading); // first, since it may take room from the charts
    for (const [name, chart] of this.#charts) {
      const figure = this.#frame.charts.find((candidate) => candidate.name === name);
      chart.node.classList.toggle("ttmrf-stale", !figure);
      if (figure) chart.show(figure, this.#moving);
    }
  }
}
