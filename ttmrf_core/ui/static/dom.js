/** Make an element. Strings among `children` become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** Leaves the node alone if it already says `text`, so that screen readers do not repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Lets a node grow with its text but not shrink again at the same width, so that a drag cannot shake the layout. */
export function keepTallest(node) {
  let known = "";
  const observer = new ResizeObserver(([{ contentRect }]) => {
    const shape = `${contentRect.width} ${getComputedStyle(node).fontSize} ${document.fonts.status}`;
    const reshaped = shape !== known;
    known = shape;
    requestAnimationFrame(() => {
      if (reshaped) node.style.minHeight = "";
      node.style.minHeight = getComputedStyle(node).height;
    });
  });
  observer.observe(node);
  return observer;
}
