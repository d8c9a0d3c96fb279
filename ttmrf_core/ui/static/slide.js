// Lays a frame out as a slide: the question, the charts as the view arranges them, the reading and the settings.

import { element } from "./dom.js";
import { plottable } from "./figure.js";
import { Plotly } from "./plotly.js";

const [WIDTH, HEIGHT, MARGIN, GAP, PNG_SCALE] = [1280, 720, 24, 12, 1.5];
const FONT = "Arial, Helvetica, sans-serif"; // The page's own font would be missing wherever the file goes.
const LOOK = { font: FONT, type: 1.05, stroke: 1.3, dark: false };
const STYLES = {
  question: { size: 26, weight: 700, fill: "#1c2128" },
  caption: { size: 17, weight: 700, fill: "#1c2128" },
  reading: { size: 18, weight: 400, fill: "#1c2128" },
  settings: { size: 14, weight: 400, fill: "#4d5560" },
};
const LEADING = 1.25;

/** @param slide question, settings (one text), arrangement, frame, and zooms by chart name */
export async function slideSvg({ question, settings, arrangement, frame, zooms }) {
  const width = WIDTH - 2 * MARGIN;
  const head = paragraph(question, STYLES.question, width);
  const reading = paragraph(frame.reading, STYLES.reading, width);
  const foot = paragraph(settings, STYLES.settings, width);
  const footTop = HEIGHT - MARGIN / 2 - foot.height;
  const [top, readingTop] = [MARGIN / 2 + head.height + GAP, footTop - GAP / 2 - reading.height];
  const area = { x: MARGIN, y: top, width, height: readingTop - GAP / 2 - top };
  const root = svg("svg", { width: WIDTH, height: HEIGHT, viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "font-family": FONT });
  root.append(svg("title", {}, question), svg("rect", { width: WIDTH, height: HEIGHT, fill: "#fff" }));
  root.append(at(MARGIN, MARGIN / 2, ...head.lines));
  for (const figure of frame.charts) {
    root.append(await chart(figure, cell(figure.name, arrangement, area), zooms[figure.name] ?? {}));
  }
  root.append(at(MARGIN, readingTop, ...reading.lines), at(MARGIN, footTop, ...foot.lines));
  return new Blob([new XMLSerializer().serializeToString(root)], { type: "image/svg+xml" });
}

export async function slidePng(slide) {
  const picture = element("img", { src: URL.createObjectURL(await slideSvg(slide)) });
  await picture.decode();
  const canvas = element("canvas", { width: WIDTH * PNG_SCALE, height: HEIGHT * PNG_SCALE });
  canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(picture.src);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/png"));
}

async function chart(figure, { x, y, width, height }, zoom) {
  const caption = paragraph(figure.title, STYLES.caption, width);
  const size = { width: Math.floor(width), height: Math.floor(height - caption.height) };
  const options = { format: "svg", imageDataOnly: true, ...size };
  const text = await Plotly.toImage(plottable(figure, zoom, { ...LOOK, ...size }), options);
  const drawn = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  // A halo is a copy behind its label, since office programs ignore paint-order.
  for (const label of drawn.querySelectorAll('.textpoint text:not([style*="font-weight: 700"])')) {
    const halo = label.cloneNode(true);
    halo.setAttribute("style", `${label.getAttribute("style")}; stroke: #fff; stroke-width: 3; stroke-linejoin: round`);
    label.before(halo);
  }
  const group = at(x, y, ...caption.lines, at(0, caption.height, ...drawn.childNodes));
  group.dataset.chart = figure.name;
  return group;
}

/** The part of `area` that the arrangement gives to a chart. */
function cell(name, { cells, widths, heights }, area) {
  const names = cells.map((row) => row.split(" "));
  const rows = names.map((row) => row.includes(name));
  const columns = names[rows.indexOf(true)].map((other) => other === name);
  const span = (taken, shares, start, length) => {
    const sum = (end) => shares.slice(0, end).reduce((total, share) => total + share, 0);
    const edge = (index) => start + ((length + GAP) * sum(index)) / sum(shares.length);
    const from = edge(taken.indexOf(true));
    return [from, edge(taken.lastIndexOf(true) + 1) - GAP - from];
  };
  const [[x, width], [y, height]] = [
    span(columns, widths, area.x, area.width),
    span(rows, heights, area.y, area.height),
  ];
  return { x, y, width, height };
}

/** SVG does not wrap text. A word longer than a line, as a typed formula may be, is broken anywhere. */
function paragraph(text, { size, weight, fill }, width) {
  const ruler = Object.assign(element("canvas").getContext("2d"), { font: `${weight} ${size}px ${FONT}` });
  const fits = (line) => ruler.measureText(line.trimEnd()).width <= width;
  const rows = [];
  for (const piece of text.split(/(?<= )/).flatMap((word) => (fits(word) ? [word] : [...word]))) {
    if (rows.length > 0 && fits(rows.at(-1) + piece)) rows.push(rows.pop() + piece);
    else if (piece) rows.push(piece);
  }
  const line = (row, index) =>
    svg("text", { y: size * (1 + LEADING * index), "font-size": size, "font-weight": weight, fill }, row);
  return { lines: rows.map(line), height: size * LEADING * rows.length };
}

function at(x, y, ...children) {
  return svg("g", { transform: `translate(${x} ${y})` }, ...children);
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  // XML has no way to write a control character.
  node.append(...children.map((child) => (typeof child === "string" ? child.replace(/\p{Cc}/gu, " ") : child)));
  return node;
}
