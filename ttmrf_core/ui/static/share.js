// The Share button and its dialog. All that it offers is for the settings that the panel had when it opened.

import { element } from "./dom.js";
import { snapshot } from "./panel.js";
import { slidePng, slideSvg } from "./slide.js";

const ROOT = new URL("../..", import.meta.url);
const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

export function render({ parentElement }) {
  if (parentElement.querySelector(".ttmrf-share")) return;
  const open = () => new Share(parentElement, snapshot());
  parentElement.append(element("button", { className: "ttmrf-share", ariaHasPopup: "dialog", onclick: open }, "Share"));
}

class Share {
  #dialog = element("dialog", { className: "ttmrf-dialog", ariaLabel: "Share this view", closedBy: "any" });
  #status = element("p", { role: "status" });
  #closed = new AbortController();
  #shot;

  constructor(parent, shot) {
    this.#shot = shot;
    const close = element("button", { onclick: () => this.#dialog.close() }, "Close");
    this.#dialog.append(element("header", {}, element("h2", {}, "Share this view"), this.#status, close));
    this.#dialog.onclose = () => {
      this.#closed.abort();
      this.#dialog.remove();
    };
    this.#dialog.onkeydown = (event) => event.stopPropagation(); // The page's shortcuts rest meanwhile.
    parent.append(this.#dialog);
    this.#dialog.showModal();
    this.#attempt("Loading…", async () => this.#fill(await (await this.#fetch("about")).json()));
  }

  #fill(about) {
    const link = this.#text("Link", new URL(about.address, ROOT).href, 2);
    const notes = [...about.notes];
    if (LOOPBACK.includes(ROOT.hostname))
      notes.push(`${ROOT.hostname} opens only on a computer that runs ttmrf itself.`);
    const slide = async () => ({ ...about, ...this.#shot, frame: await (await this.#fetch("frame")).json() });
    const save = (label, ending, make) => this.#saver(label, `${about.name}.${ending}`, make);
    this.#section("Link", [this.#copier("Copy link", link)], link, ...notes.map((note) => element("p", {}, note)));
    this.#section("Figure and data", [
      save("Download SVG", "svg", async () => slideSvg(await slide())),
      save("Download PNG", "png", async () => slidePng(await slide())),
      save("Download CSV", "csv", async () => (await this.#fetch("csv")).blob()),
    ]);
    if (about.snippet) {
      const code = this.#text("Python snippet", about.snippet, 7);
      const file = () => new Blob([about.snippet], { type: "text/x-python" });
      this.#section("Python", [this.#copier("Copy Python", code), save("Download Python", "py", file)], code);
    }
    if (about.step) {
      const step = this.#text("Lecture step", about.step, 4);
      this.#section("Lecture step", [this.#copier("Copy as lecture step", step)], step);
    }
    this.#dialog.querySelector("section button").focus();
    return "";
  }

  #section(title, buttons, ...body) {
    this.#dialog.append(element("section", {}, element("div", {}, element("h3", {}, title), ...buttons), ...body));
  }

  #text(ariaLabel, value, rows) {
    return element("textarea", { ariaLabel, value, rows, readOnly: true, spellcheck: false });
  }

  #copier(label, field) {
    const onclick = () =>
      this.#attempt("", async () => ((await copy(field)) ? "Copied." : "Press Ctrl+C or ⌘C to copy."));
    return element("button", { onclick }, label);
  }

  #saver(label, download, make) {
    const save = async () => {
      const href = URL.createObjectURL(await make());
      element("a", { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      return `Downloaded ${download}.`;
    };
    return element("button", { onclick: () => this.#attempt("Waiting for the result…", save) }, label);
  }

  /** Shows `meanwhile`, and then what `action` returns or why it failed. */
  async #attempt(meanwhile, action) {
    this.#status.textContent = meanwhile;
    this.#status.textContent = await action().catch((error) => error.message);
  }

  async #fetch(kind) {
    if (!this.#shot) throw new Error("There is no chart on this page yet.");
    const options = {
      method: "POST",
      body: JSON.stringify({ ...this.#shot.request, id: 0 }),
      signal: this.#closed.signal,
    };
    const response = await fetch(new URL(`ttmrf/export/${kind}`, ROOT), options).catch(() => {
      throw new Error("The server does not answer.");
    });
    if (!response.ok) throw new Error(await response.text());
    return response;
  }
}

/** A page on plain http from another machine has no navigator.clipboard, and a browser may refuse it. */
async function copy(field) {
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    const button = document.activeElement;
    field.focus();
    field.select();
    const copied = document.execCommand("copy");
    if (copied) button.focus();
    return copied;
  }
}
