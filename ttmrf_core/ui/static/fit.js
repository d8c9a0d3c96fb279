// Tells the style sheet how much of the window's height is taken by what stands above the panel.

export class Fit {
  #node;
  #request = 0;
  // Not at once: a new height would resize the observed ancestors within the same notification.
  #observer = new ResizeObserver(() => (this.#request ||= requestAnimationFrame(() => this.#measure())));

  constructor(node) {
    this.#node = node;
  }

  watch() {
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
    const { top } = this.#node.getBoundingClientRect();
    const scrolled = this.#node.closest("[data-testid=stMain]")?.scrollTop ?? 0;
    this.#node.style.setProperty("--above-panel", `${Math.round(top + scrolled)}px`);
  }
}
