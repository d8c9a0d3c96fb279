// Tells the style sheet how much of the window's height is taken by what stands above and below the panel.

export class Fit {
  #node;
  #below = [];
  #request = 0;
  // Not at once: a new height would resize the observed ancestors within the same notification.
  #observer = new ResizeObserver(() => (this.#request ||= requestAnimationFrame(() => this.#measure())));

  constructor(node) {
    this.#node = node;
  }

  /** @param below the keys of the Streamlit containers under the panel that must stay in the window */
  watch(below) {
    this.#below = below;
    // Whatever moves the panel resizes one of its ancestors, or one of their children.
    for (let part = this.#node.parentElement; part && part !== document.body; part = part.parentElement) {
      for (const sibling of part.parentElement?.children ?? []) this.#observer.observe(sibling);
    }
    this.#measure();
  }

  stop() {
    this.#observer.disconnect();
    cancelAnimationFrame(this.#request);
  }

  #measure() {
    this.#request = 0;
    const { top, bottom } = this.#node.getBoundingClientRect();
    const scrolled = this.#node.closest("[data-testid=stMain]")?.scrollTop ?? 0;
    const parts = this.#below.flatMap((key) => [...document.getElementsByClassName(`st-key-${key}`)]);
    const under = Math.max(bottom, ...parts.map((part) => part.getBoundingClientRect().bottom)) - bottom;
    this.#node.style.setProperty("--around-panel", `${Math.round(top + scrolled + under)}px`);
  }
}
