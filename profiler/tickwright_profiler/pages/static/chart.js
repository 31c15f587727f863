import { element } from "./dom.js";

export const BLUE = "#4c9aff";
export const GREEN = "#3ecf8e";
export const GREY = "#7d8999";

const PALETTE = [BLUE, "#f5a524", GREEN, "#c084fc", "#f47298", "#2dd4d4", "#d6d65c", "#ff8a5c", "#8f9bff", "#9ccc65"];
const colours = new Map([["other", GREY], ["unattributed", GREY]]);

/**
 * A part of the tick keeps one colour all over the page.
 * @param {string} name
 */
export function colourOf(name) {
  if (!colours.has(name)) colours.set(name, PALETTE[(colours.size - 2) % PALETTE.length]);
  return colours.get(name) ?? GREY;
}

/** @param {string} name */
export function swatch(name) {
  const made = element("i", "swatch");
  made.style.background = colourOf(name);
  return made;
}

/**
 * Draws series with the newest value at the right edge.
 * `slots` is how many values fill the width, and `label` words the scale; without it there is no grid.
 * The scale reaches `atLeast`, even if no value does.
 * @param {HTMLCanvasElement} canvas
 * @param {{ values: number[], colour: string, dashed?: boolean }[]} series
 * @param {{ slots: number, label?: (top: number) => string, stacked?: boolean, atLeast?: number }} options
 */
export function drawChart(canvas, series, { slots, label, stacked = false, atLeast = 0 }) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);

  /** @type {number[]} */
  let floor = [];
  const bands = series.map(({ values, ...style }) => {
    const low = values.map((_, index) => (stacked && floor[index]) || 0);
    floor = values.map((value, index) => low[index] + value);
    return { low, high: floor, ...style };
  });
  const top = roundedUp(Math.max(atLeast, ...bands.flatMap((band) => band.high)));
  const margin = label ? 14 : 2;
  /** @param {number} value */
  const y = (value) => height - 1 - (value / top) * (height - 1 - margin);

  for (const { low, high, colour, dashed } of bands) {
    /** @param {number} index */
    const x = (index) => width - ((high.length - 1 - index) * width) / Math.max(slots - 1, 1);
    const line = new Path2D();
    high.forEach((value, index) => line.lineTo(x(index), y(value)));
    if (!dashed) {
      const area = new Path2D(line);
      for (let index = low.length - 1; index >= 0; index--) area.lineTo(x(index), y(low[index]));
      pen.fillStyle = colour + (stacked ? "d0" : "28");
      pen.fill(area);
    }
    if (!stacked) {
      Object.assign(pen, { strokeStyle: colour, lineWidth: 1.5, lineJoin: "round" });
      pen.setLineDash(dashed ? [4, 4] : []);
      pen.stroke(line);
    }
  }
  if (label) {
    pen.fillStyle = "#ffffff14";
    for (const level of [0, top / 2, top]) pen.fillRect(0, Math.round(y(level)), width, 1);
    Object.assign(pen, { fillStyle: GREY, font: "10px system-ui, sans-serif" });
    pen.fillText(label(top), 0, y(top) - 4);
  }
}

/** @param {number} value */
function roundedUp(value) {
  if (!value) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((step) => step * power >= value * 1.02) ?? 15);
}
