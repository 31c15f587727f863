// The cards for rate, tick time and traffic. Their graphs follow /stats. The figures for rate and tick time are the
// verdict's own, so that the two can't disagree.
import { BLUE, colourOf, drawChart, GREEN, GREY, swatch } from "./chart.js";
import { byId, element, setText, showList } from "./dom.js";
import { count, duration, size } from "./format.js";
import { followStats, onRestart } from "./link.js";

/** @typedef {import("./verdict.js").Pace} Pace */

const INTERVAL_SECONDS = 0.5;
const SLOTS = 120;
const NAMED_SYSTEMS = 6;
const FRAMES_PER_SECOND = 60;
const OTHER = "other";
const KEYS = ["ticks", "time.*", "frameInterval", "targetTickRate", "numberBytesSent", "numberBytesReceived"];

/** @type {import("./link.js").Figures[]} */
let recent = [];
/** @type {Pace | null} */
let pace = null;

export function startGraphs() {
  onRestart(forget);
  addEventListener("resize", drawAll);
  followStats(KEYS, INTERVAL_SECONDS, {
    // The graphs have no way to show the gap.
    opened: forget,
    changed: (state) => (document.body.dataset.stats = state),
    figures(figures) {
      recent.push(figures);
      // At a low tick rate, not every interval has a record.
      const seconds = () => sum(recent.slice(1).map(({ frameInterval }) => frameInterval)) / 1e9;
      while (recent.length > SLOTS || seconds() > SLOTS * INTERVAL_SECONDS) recent.shift();
      drawAll();
    },
  });
}

/** @param {import("./overview.js").Overview} overview */
export function showPace({ verdict, speed, speed_factor: factor, profiler_enabled: isRecording }) {
  pace = verdict.pace;
  if (!isRecording) forget();
  const raised = factor > 1 ? `, ×${factor} by the rules` : "";
  setText(byId("rate"), pace ? count(pace.rate) : speed ? "–" : "paused");
  setText(byId("target-rate"), pace ? `of ${count(pace.target_rate)}${raised}` : "");
  byId("rate").classList.toggle("bad", Boolean(pace?.is_short));
  setText(byId("tick-time"), pace ? duration(pace.tick_ms) : "–");
  const frameMs = pace && (pace.tick_ms * pace.target_rate) / FRAMES_PER_SECOND;
  setText(byId("tick-frame-time"), frameMs ? `${duration(frameMs)} a frame` : "");
  showSystems();
}

function forget() {
  recent = [];
  drawAll();
}

function drawAll() {
  showRate();
  showSystems();
  showTraffic();
}

/** @param {string} key */
const perSecond = (key) => recent.map((figures) => (figures[key] * 1e9) / (figures.frameInterval || Infinity));
/** @param {string} key */
const msPerTick = (key) => recent.map((figures) => (figures[key] ?? 0) / (figures.ticks || Infinity) / 1e6);
/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * @param {string} id
 * @param {Parameters<typeof drawChart>[1]} series
 * @param {(top: number) => string} label
 */
function draw(id, series, label, stacked = false) {
  const slots = Math.max(recent.length, SLOTS / 6);
  drawChart(byId(id, HTMLCanvasElement), series, { slots, label: recent.length ? label : undefined, stacked });
}

function showRate() {
  const target = { values: recent.map((figures) => figures.targetTickRate), colour: GREY, dashed: true };
  draw("rate-chart", [{ values: perSecond("ticks"), colour: GREEN }, target], count);
}

function showSystems() {
  const keys = new Set(recent.flatMap(Object.keys).filter((key) => key.startsWith("time.")));
  const systems = [...keys].map((key) => {
    const [name, values] = [key.slice("time.".length), msPerTick(key)];
    const ms = pace?.parts_ms[name] ?? 0;
    // Both the minute and the present count, so that a system that has just become slow is named.
    return { name, values, ms, weight: sum(values) / values.length + ms };
  }).filter(({ weight }) => weight);
  const rest = systems.sort((one, other) => other.weight - one.weight).splice(NAMED_SYSTEMS);
  // By name, so that jitter doesn't reorder them.
  systems.sort((one, other) => one.name.localeCompare(other.name));
  if (rest.length) {
    const values = recent.map((_, index) => sum(rest.map((system) => system.values[index])));
    systems.push({ name: OTHER, values, ms: sum(rest.map(({ ms }) => ms)), weight: 0 });
  }
  draw("systems-chart", systems.map(({ name, values }) => ({ values, colour: colourOf(name) })), duration, true);
  showList(
    byId("systems-legend"),
    systems,
    ({ name, weight }) => (weight ? `time.${name}` : name),
    ({ name }) => element("li", "", swatch(name), element("span", "name", name), element("span")),
    (item, { ms }) => setText(item.children[2], pace ? duration(ms) : "–"),
  );
}

function showTraffic() {
  const [sent, received] = [perSecond("numberBytesSent"), perSecond("numberBytesReceived")];
  /** @param {number} bytes */
  const rate = (bytes) => `${size(bytes)}/s`;
  /** @param {number[]} values */
  const lately = (values) => rate(sum(values.slice(-2)) / Math.min(values.length, 2));
  setText(byId("sent"), recent.length ? lately(sent) : "–");
  setText(byId("received"), recent.length ? `out, ${lately(received)} in` : "");
  draw("traffic-chart", [{ values: sent, colour: BLUE }, { values: received, colour: GREEN }], rate);
}
