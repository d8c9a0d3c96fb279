// The sliders. The server lists every stop with its text, so a slider only picks an index.

import { element, setText } from "./dom.js";

// The panel takes a longer silence for the end of a move, so a player holds its value with these ticks.
const TICK_MS = 80;
const TICKS_PER_STEP = 5;

/** Buttons that play, pause and step a slider. */
class Player {
  #input;
  #moveTo;
  #timer = 0;
  #toggle = element("button", { onclick: () => (this.#timer ? this.pause() : this.#play()) });

  constructor(input, moveTo) {
    [this.#input, this.#moveTo] = [input, moveTo];
    const step = (ariaLabel, className, by) =>
      element("button", { ariaLabel, className, onclick: () => this.#step(by) });
    const buttons = [step("Step back", "ttmrf-back", -1), this.#toggle, step("Step forward", "ttmrf-forward", 1)];
    this.node = element("span", { className: "ttmrf-player" }, ...buttons);
    this.pause();
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = 0;
    Object.assign(this.#toggle, { ariaLabel: "Play", className: "ttmrf-play" });
  }

  get #last() {
    return Number(this.#input.max);
  }

  #step(by) {
    this.pause();
    this.#moveTo(Math.min(Math.max(this.#input.valueAsNumber + by, 0), this.#last));
  }

  #play() {
    if (this.#input.valueAsNumber === this.#last) this.#moveTo(0);
    Object.assign(this.#toggle, { ariaLabel: "Pause", className: "ttmrf-pause" });
    let ticks = 0;
    this.#timer = setInterval(() => {
      if (this.#input.isConnected) this.#moveTo(this.#input.valueAsNumber + (++ticks % TICKS_PER_STEP ? 0 : 1));
      if (!this.#input.isConnected || this.#input.valueAsNumber === this.#last) this.pause();
    }, TICK_MS);
  }
}

class Slider {
  #player = null;
  #spec;
  #input;
  #value = element("span", { className: "ttmrf-value", ariaHidden: "true" });
  #onMove;

  constructor(spec, { onMove, onGrab }) {
    this.#spec = spec;
    this.#onMove = onMove;
    const last = spec.values.length - 1;
    this.#input = element("input", { type: "range", min: 0, max: last, step: 1, name: spec.key });
    this.#input.id = `ttmrf-${spec.key}`;
    this.#input.oninput = () => this.moveTo(this.#input.valueAsNumber);
    this.#input.onpointerdown = onGrab;
    const marks = spec.marks.map(({ position, text }) => {
      const mark = element("button", { onclick: () => this.moveTo(position) }, text);
      const value = spec.texts[position];
      mark.ariaLabel = `Set ${spec.label} to ${text === value ? value : `${text}: ${value}`}`;
      mark.style.left = `${(100 * position) / (last || 1)}%`;
      return mark;
    });
    const label = element("label", { htmlFor: this.#input.id }, element("span", {}, spec.label), this.#value);
    const markRow = element("div", { className: "ttmrf-marks" }, ...marks);
    this.node = element("div", { className: "ttmrf-slider" }, label, this.#input, markRow);
    if (spec.playable) {
      this.#player = new Player(this.#input, (position) => this.#set(position));
      this.node.classList.add("ttmrf-playable");
      this.#value.before(this.#player.node);
    }
  }

  /** Whether it would look and act the same with `spec`. */
  matches(spec) {
    return JSON.stringify(spec) === JSON.stringify(this.#spec);
  }

  show({ position, text }) {
    this.#input.value = position;
    this.#input.ariaValueText = text;
    setText(this.#value, this.#spec.symbol ? `${this.#spec.symbol} = ${text}` : text);
  }

  /** The user's own move, which ends any playing. */
  moveTo(position) {
    this.#player?.pause();
    this.#set(position);
  }

  #set(position) {
    this.show({ position, text: this.#spec.texts[position] });
    this.#onMove(this.#spec.key, this.#spec.values[position]);
  }

  moveNear(target) {
    const distances = this.#spec.values.map((value) => Math.abs(value - target));
    this.moveTo(distances.indexOf(Math.min(...distances)));
  }
}

export class Sliders {
  #sliders = new Map();
  #handlers;
  #inSight = element("div", { className: "ttmrf-sliders" });
  #rest = element("div", { className: "ttmrf-sliders", hidden: true });
  #more = element("button", { className: "ttmrf-more", ariaExpanded: "false", hidden: true }, "More");

  /** @param handlers onMove(key, value) for every new value, and onGrab() when a pointer takes a slider */
  constructor(handlers) {
    this.#handlers = handlers;
    this.#more.onclick = () => {
      this.#rest.hidden = !this.#rest.hidden;
      this.#more.ariaExpanded = String(!this.#rest.hidden);
    };
    this.nodes = [this.#inSight, this.#rest];
  }

  /**
   * A slider whose description has not changed keeps its element, and so its focus and its drag.
   * `shown` lists keys and groups, or is null for all.
   */
  rebuild(all, shown) {
    const listed = ({ key }) => shown.includes(key) || shown.includes(key.split(".")[0]);
    const specs = shown ? all.filter(listed).map((spec) => ({ ...spec, more: false })) : all;
    const kept = (spec) => (this.#sliders.get(spec.key)?.matches(spec) ? this.#sliders.get(spec.key) : null);
    this.#sliders = new Map(specs.map((spec) => [spec.key, kept(spec) ?? new Slider(spec, this.#handlers)]));
    const nodes = (more) => specs.filter((spec) => spec.more === more).map((spec) => this.#sliders.get(spec.key).node);
    arrange(this.#inSight, [...nodes(false), this.#more]);
    arrange(this.#rest, nodes(true));
    this.#more.hidden = nodes(true).length === 0;
  }

  show(thumbs) {
    for (const [key, thumb] of Object.entries(thumbs)) this.#sliders.get(key)?.show(thumb);
  }

  moveNear(key, target) {
    this.#sliders.get(key)?.moveNear(target);
  }
}

/** As replaceChildren, but without taking out a node that stays. */
function arrange(parent, nodes) {
  for (const child of [...parent.children]) if (!nodes.includes(child)) child.remove();
  nodes.forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
}
