// @ts-nocheck
// The cards that follow the stream of records: rate, tick time and traffic.
import { BLUE, colourOf, drawChart, GREEN, GREY, swatch } from "./chart.js";
import { byId, element, setText, showList } from "./dom.js";
import { count, duration, size } from "./format.js";
import { followStats } from "./link.js";

const INTERVAL_SECONDS = 0.5;
const SLOTS = 120;
const NAMED_SYSTEMS = 6;
const FRAMES_PER_SECOND = 60;
const KEYS = [
  "ticks", "tickDuration", "time.*", "frameInterval", "targetTickRate", "paused",
  "numberBytesSent", "numberBytesReceived",
];

const recent = [];

export function startGraphs() {
  followStats(KEYS, INTERVAL_SECONDS, {
    figures(figures) {
      recent.push(figures);
      // At a low tick rate, not every interval has a record.
      const seconds = () => sum(recent.slice(1).map(({ frameInterval }) => frameInterval)) / 1e9;
      while (recent.length > SLOTS || seconds() > SLOTS * INTERVAL_SECONDS) recent.shift();
      showRate();
      showSystems();
      showTraffic();
    },
  });
}

const perSecond = (key) => recent.map((figures) => (figures[key] * 1e9) / (figures.frameInterval || Infinity));
const msPerTick = (key) => recent.map((figures) => (figures[key] ?? 0) / (figures.ticks || Infinity) / 1e6);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const lately = (values) => sum(values.slice(-2)) / Math.min(values.length, 2);

function draw(id, series, options) {
  drawChart(byId(id), series, { slots: Math.max(recent.length, SLOTS / 6), ...options });
}

function showRate() {
  const achieved = perSecond("ticks");
  const targets = recent.map((figures) => (figures.paused ? 0 : figures.targetTickRate));
  const target = targets.at(-1);
  setText(byId("rate"), target ? count(lately(achieved)) : "paused");
  setText(byId("target-rate"), target ? `of ${count(target)}` : "");
  byId("rate").classList.toggle("bad", lately(achieved) < 0.9 * lately(targets));
  const series = [{ values: achieved, colour: GREEN }, { values: targets, colour: GREY, dashed: true }];
  draw("rate-chart", series, { label: count });
}

function showSystems() {
  const keys = new Set(recent.flatMap(Object.keys).filter((key) => key.startsWith("time.")));
  const systems = [...keys]
    .map((key) => ({ name: key.slice("time.".length), values: msPerTick(key) }))
    .sort((one, other) => sum(other.values) - sum(one.values));
  const rest = systems.splice(NAMED_SYSTEMS);
  if (rest.length) {
    systems.push({ name: "other", values: recent.map((_, index) => sum(rest.map(({ values }) => values[index]))) });
  }
  const tickMs = lately(msPerTick("tickDuration"));
  const frameMs = (tickMs * recent.at(-1).targetTickRate) / FRAMES_PER_SECOND;
  setText(byId("tick-time"), tickMs ? duration(tickMs) : "–");
  setText(byId("tick-frame-time"), tickMs ? `${duration(frameMs)} a frame` : "");
  const series = systems.map(({ name, values }) => ({ values, colour: colourOf(name) }));
  draw("systems-chart", series, { label: duration, stacked: true });
  showList(
    byId("systems-legend"),
    systems,
    ({ name }) => name,
    ({ name }) => element("li", "", swatch(name), element("span", "name", name), element("span")),
    (item, { values }) => setText(item.lastChild, duration(lately(values))),
  );
}

function showTraffic() {
  const [sent, received] = [perSecond("numberBytesSent"), perSecond("numberBytesReceived")];
  setText(byId("sent"), `${size(lately(sent))}/s`);
  setText(byId("received"), `out, ${size(lately(received))}/s in`);
  const series = [{ values: sent, colour: BLUE }, { values: received, colour: GREEN }];
  draw("traffic-chart", series, { label: (bytes) => `${size(bytes)}/s` });
}
