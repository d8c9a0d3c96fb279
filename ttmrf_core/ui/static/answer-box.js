// A box for a number or an explanation, whose text is stored at each key press.

import { element } from "./dom.js";
import { cells, read, send, write } from "./keeper.js";

const boxes = new Map(); // by input: the key of its cell

cells.addEventListener("change", () => {
  for (const [input, cell] of boxes) {
    const text = read(cell)?.[1] ?? "";
    if (!input.isConnected) boxes.delete(input);
    else if (input.value !== text) input.value = text;
  }
});

export function render({ parentElement }, { cell, label, target, unit }) {
  const old = parentElement.querySelector(".ttmrf-box");
  if (old && boxes.get(old.firstChild) === cell) return;
  const properties = { ariaLabel: label, placeholder: label, value: read(cell)?.[1] ?? "", dir: "auto" };
  const input = element(target ? "input" : "textarea", { ...properties, autocomplete: "off", onchange: send });
  input.oninput = () => write(cell, input.value);
  const form = element("form", { className: "ttmrf-box" }, input);
  if (target) form.append(unit, element("button", {}, "Check"));
  form.onsubmit = (event) => {
    event.preventDefault();
    write(target, input.value.trim());
    send();
  };
  boxes.set(input, cell);
  old?.remove();
  parentElement.append(form);
}
