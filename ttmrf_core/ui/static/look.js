// Views draw for a laptop with a light theme. This restyles their figures for any other screen or for a slide.

const SIZE_KEYS = ["size", "standoff", "ticklen", "l", "r", "t", "b"];
const LEAST_PLOT = { width: 190, height: 110 }; // Type shrinks sooner than squeeze the data into less.
const NARROW = 520;
const SMALLEST_LABELS = 0.7;
const [DARK_PAPER, DARK_SPAN] = [[14, 17, 23], 232];
const COLOUR = /^#([0-9a-f]{2})([0-9a-f]{2})([0-9a-f]{2})$|^rgba\((\d+),(\d+),(\d+),([\d.]+)\)$/;

/** The look that the style sheet and the theme ask of `node`. */
export function lookOf(node) {
  const style = getComputedStyle(node);
  const [, green] = style.color.match(/[\d.]+/g);
  return {
    font: style.fontFamily,
    type: parseFloat(style.fontSize) / 16,
    stroke: Number(style.getPropertyValue("--chart-stroke")) || 1,
    dark: green > 128,
  };
}

/**
 * A copy of plotly's `data` and `layout`, which must not hold typed arrays yet.
 *
 * @param look width and height; font; the factors `type`, `stroke` and `labels`; and `dark`
 * @param onDark the colours that have a counterpart of their own on a dark page
 */
export function restyled({ data, layout }, look, onDark = {}) {
  const { l, r, t, b } = layout.margin;
  const room = Math.min(look.width / (l + r + LEAST_PLOT.width), look.height / (t + b + LEAST_PLOT.height));
  const type = Math.min(look.type, room);
  const change = (value, key) => {
    if (Array.isArray(value)) return value.map((item) => change(item, key));
    if (value && typeof value === "object") {
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, change(item, name)]));
    }
    if (typeof value === "string") return look.dark && /color/.test(key) ? darkened(value, onDark) : value;
    if (key === "width") return value * type * look.stroke;
    return SIZE_KEYS.includes(key) ? value * type : value;
  };
  const figure = change({ data, layout });
  Object.assign(figure.layout, { width: look.width, height: look.height });
  figure.layout.font.family = look.font;
  figure.layout.legend.itemwidth = 30 * look.stroke; // long enough for a thick line's dashes
  for (const trace of figure.data) if (trace.textfont) trace.textfont.size *= look.labels ?? 1;
  // In a narrow chart the legend also takes the room over the y axis, and so wraps later.
  if (look.width < NARROW * type)
    Object.assign(figure.layout.legend, { x: (2 - l) / (look.width / type - l - r), y: 1.02 });
  return figure;
}

/** The factor `labels` at which no label is cut off at the sides of a plot that was drawn with `labels`. */
export function labelsThatFit(plot, labels) {
  const { left, right } = plot.getBoundingClientRect();
  const shares = [...plot.querySelectorAll(".textpoint text")]
    .map((label) => label.getBoundingClientRect())
    .filter((box) => box.width > 0)
    .map((box) => (Math.min(box.right, right + 1) - Math.max(box.left, left - 1)) / box.width)
    .filter((share) => share > 0.5 && share < 0.999); // Smaller type would not save the others.
  return shares.length > 0 ? Math.max(SMALLEST_LABELS, 0.97 * labels * Math.min(...shares)) : labels;
}

/** Keeps the hue and turns the lightness over, so that white becomes the page. A colour in rgb() is left alone. */
function darkened(colour, onDark) {
  const match = COLOUR.exec(colour);
  if (!match) return colour;
  const light = match[1] ? match.slice(1, 4).map((hex) => parseInt(hex, 16)) : match.slice(4, 7).map(Number);
  const own = onDark[`#${light.map((level) => level.toString(16).padStart(2, "0")).join("")}`];
  const shift = 255 - Math.max(...light) - Math.min(...light);
  const dark = own
    ? own.match(/\w\w/g).map((hex) => parseInt(hex, 16))
    : light.map((level, i) => Math.round(DARK_PAPER[i] + ((level + shift) * DARK_SPAN) / 255));
  return `rgba(${dark},${match[7] ?? 1})`;
}
