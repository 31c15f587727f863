// The chart of a range of the flight recorder: troubles, the tick rate and tick times, with gaps hatched.
import { count, duration } from "./format.js";
import { day, minute } from "./wall_time.js";

/**
 * @typedef {import("./lag_history.js").LagPage} LagPage
 * @typedef {import("./lag_history.js").Step} Step
 */

const LEFT = 52;
const RIGHT = 6;
const LANES = { server: 6, players: 22 };
const LANE_HEIGHT = 11;
const RATE = { top: 58, bottom: 112 };
const TIMES = { top: 138, bottom: 204 };
const HEIGHT = 224;
const LABEL_WIDTH = 70;
const LABEL_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880];
const SHORTEST_DRAG = 6;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * @param {LagPage} page
 * @param {number} width
 * @param {{ point: (unix: number | null) => void, zoom: (start: number, end: number) => void }} events
 */
export function lagChart({ report, marks }, width, events) {
  const { start, end, steps, step_seconds: stepSeconds } = report;
  const plotWidth = width - LEFT - RIGHT;
  /** @param {number} unix */
  const x = (unix) => LEFT + Math.min(Math.max((unix - start) / (end - start), 0), 1) * plotWidth;
  /** @type {(from: number, to: number, y: number, height: number, className: string) => SVGElement} */
  const bar = (from, to, y, height, className) =>
    shape("rect", { class: className, x: x(from), y, width: Math.max(x(to) - x(from), 2), height });
  /** @type {(y: number, text: string) => SVGElement[]} */
  const gridLine = (y, text) => [
    shape("rect", { class: "grid", x: LEFT, y, width: plotWidth, height: 1 }),
    shape("text", { x: LEFT - 6, y: y + 4, "text-anchor": "end" }, text),
  ];

  /**
   * A step without a figure breaks the line, so that nothing is drawn through an unknown time.
   * @type {(className: string, y: (value: number) => number, figure: (step: Step) => number | null) => SVGElement}
   */
  const line = (className, y, figure) => {
    const parts = steps.map((step, index) => {
      const [value, before] = [figure(step), steps[index - 1]];
      if (value === null) return "";
      const goesOn = before && figure(before) !== null && before.start + stepSeconds === step.start;
      return `${goesOn ? "L" : "M"}${x(step.start)} ${y(value)}H${x(step.start + stepSeconds)}`;
    });
    return shape("path", { class: className, d: parts.join("") });
  };

  const topRate = Math.max(1, ...steps.map((step) => Math.round(step.target_ticks_per_second ?? 0)));
  /** @param {number} rate */
  const rateY = (rate) => RATE.bottom - Math.min(rate / topRate, 1.1) * (RATE.bottom - RATE.top);
  // Spikes are hundreds of times the usual tick, so times have a logarithmic scale.
  const timesMs = steps.flatMap((step) => [step.tick_ms, step.worst_tick_ms]).filter((ms) => ms !== null && ms > 0);
  const powers = timesMs.map((ms) => Math.log10(Number(ms)));
  const [low, high] = [Math.floor(Math.min(0, ...powers)), Math.ceil(Math.max(1, ...powers))];
  /** @param {number} ms */
  const timeY = (ms) => TIMES.bottom - (Math.max(Math.log10(ms) - low, 0) / (high - low)) * (TIMES.bottom - TIMES.top);
  const decades = Array.from({ length: high - low + 1 }, (_, index) => 10 ** (low + index));
  const labelled = decades.filter((_, index) => decades.length <= 6 || index % 2 === 0);

  const hatch = shape("pattern", { id: "lag-hatch", width: 6, height: 6, patternUnits: "userSpaceOnUse" });
  hatch.append(shape("rect", { class: "hatch-ground", width: 6, height: 6 }), shape("path", { d: "M0 6L6 0" }));
  const selection = shape("rect", { class: "selection", y: 0, height: TIMES.bottom, width: 0 });
  const paused = steps.filter((step) => 2 * step.paused_seconds > step.recorded_seconds);
  const chart = shape(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": "Troubles, ticks a second and tick times" },
    hatch,
    ...Object.entries(LANES).flatMap(([name, y]) => [
      bar(start, end, y, LANE_HEIGHT, "lane"),
      shape("text", { x: LEFT - 6, y: y + 9, "text-anchor": "end" }, name),
    ]),
    ...paused.map((step) => bar(step.start, step.start + stepSeconds, RATE.top, RATE.bottom - RATE.top, "paused")),
    line("target", rateY, (step) => step.target_ticks_per_second),
    line("rate", rateY, (step) => step.ticks_per_second),
    line("worst", timeY, (step) => step.worst_tick_ms),
    line("mean", timeY, (step) => step.tick_ms),
    ...report.gaps.flatMap((gap) => {
      if (gap.kind !== "profiler_off") return [bar(gap.start, gap.end, 0, TIMES.bottom, "unknown")];
      const below = bar(gap.start, gap.end, RATE.top, TIMES.bottom - RATE.top, "unknown");
      return [bar(gap.start, gap.end, LANES.server, LANE_HEIGHT, "unknown"), below];
    }),
    ...marks.map((mark) => {
      const y = mark.is_server ? LANES.server : LANES.players;
      return bar(mark.start, mark.end, y, LANE_HEIGHT, mark.felt ? "felt" : "unfelt");
    }),
    ...gridLine(RATE.top, count(topRate)),
    ...gridLine(RATE.bottom, "0"),
    ...labelled.flatMap((ms) => gridLine(timeY(ms), duration(ms).replace(/\.0+ /, " "))),
    legend(RATE.top - 7, "Ticks a second: ", ["rate", "reached"], ["target", "target"]),
    legend(TIMES.top - 7, "Tick time: ", ["mean", "mean"], ["worst", "slowest"]),
    ...labelTimes(start, end, plotWidth / LABEL_WIDTH).flatMap((unix) => {
      const text = minute(unix) === "00:00" ? day(unix) : minute(unix);
      const middle = Math.min(x(unix), width - 3 * text.length);
      const label = shape("text", { x: middle, y: HEIGHT - 5, "text-anchor": "middle" }, text);
      return [shape("rect", { class: "tick", x: x(unix), y: TIMES.bottom, width: 1, height: 4 }), label];
    }),
    selection,
  );
  followPointer(chart, selection, (offset) => start + ((offset - LEFT) / plotWidth) * (end - start), width, events);
  return chart;
}

/**
 * @param {number} y
 * @param {string} title
 * @param {...[string, string]} series Each one's class and name.
 */
function legend(y, title, ...series) {
  const names = series.flatMap(([className, name]) => [", ", shape("tspan", { class: className }, name)]);
  return shape("text", { x: LEFT, y }, title, ...names.slice(1));
}

/**
 * Round times by the viewer's clock, at most `room` of them.
 * @param {number} start
 * @param {number} end
 * @param {number} room
 */
function labelTimes(start, end, room) {
  const least = (end - start) / 60 / Math.max(room, 2);
  const minutes = LABEL_MINUTES.find((step) => step >= least) ?? 1440 * Math.ceil(least / 1440);
  const first = new Date(start * 1000);
  const times = [];
  for (let passed = 0; ; passed += minutes) {
    const unix = new Date(first.getFullYear(), first.getMonth(), first.getDate(), 0, passed).getTime() / 1000;
    if (!(unix <= end)) return times;
    if (unix >= start) times.push(unix);
  }
}

/**
 * Pointing reads the chart, and dragging zooms.
 * @param {SVGElement} chart
 * @param {SVGElement} selection
 * @param {(offset: number) => number} timeAt
 * @param {number} width
 * @param {Parameters<typeof lagChart>[2]} events
 */
function followPointer(chart, selection, timeAt, width, { point, zoom }) {
  /** @type {number | null} */
  let pressed = null;
  /** @param {PointerEvent} event */
  const offsetOf = ({ clientX }) => Math.min(Math.max(clientX - chart.getBoundingClientRect().x, LEFT), width - RIGHT);

  /** @param {PointerEvent} event */
  function follow(event) {
    const [offset, from] = [offsetOf(event), pressed ?? offsetOf(event)];
    selection.setAttribute("x", String(Math.min(offset, from)));
    selection.setAttribute("width", String(Math.max(Math.abs(offset - from), 1)));
    point(timeAt(offset));
  }

  function release() {
    pressed = null;
    delete chart.dataset.dragging;
  }

  chart.onpointerdown = (event) => {
    if (event.button) return;
    pressed = offsetOf(event);
    chart.dataset.dragging = "";
    chart.setPointerCapture(event.pointerId);
    follow(event);
  };
  chart.onpointermove = follow;
  chart.onpointerup = (event) => {
    const [offset, from] = [offsetOf(event), pressed ?? offsetOf(event)];
    release();
    if (Math.abs(offset - from) >= SHORTEST_DRAG) zoom(timeAt(Math.min(offset, from)), timeAt(Math.max(offset, from)));
  };
  chart.onpointercancel = release;
  chart.onpointerleave = (event) => {
    // A finger leaves as soon as it lifts.
    if (event.pointerType !== "mouse") return;
    selection.setAttribute("width", "0");
    point(null);
  };
}
