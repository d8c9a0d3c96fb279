// From a figure as the server sends it to what plotly draws.

import { restyled } from "./look.js";
import { DATA_KEYS } from "./plotly.js";

const ARRAY_TYPES = { float32: Float32Array, uint8: Uint8Array };

/** Plotly's `data` and `layout` in a look, with the axes that `ranges` names set to those ranges. */
export function plottable(figure, ranges, look, onDark) {
  const { data, layout } = restyled(figure, look, onDark);
  for (const [axis, range] of Object.entries(ranges)) layout[axis].range = [...range];
  return { data: data.map((trace) => ({ ...trace, ...decodedData(trace) })), layout };
}

export function decodedData(trace) {
  return Object.fromEntries(DATA_KEYS.filter((key) => key in trace).map((key) => [key, decoded(trace[key])]));
}

function decoded(value) {
  if (!value.bdata) return value;
  const text = atob(value.bdata);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const flat = new ARRAY_TYPES[value.dtype](bytes.buffer);
  const [rows, columns] = value.shape;
  return columns ? Array.from({ length: rows }, (_, row) => flat.subarray(row * columns, (row + 1) * columns)) : flat;
}
