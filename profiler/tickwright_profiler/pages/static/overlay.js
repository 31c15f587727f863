// @ts-nocheck
// /overlay?keys=ticks,tickDuration,time.*&interval=0.5&scale=1.5
import { drawChart, GREEN } from "./chart.js";
import { byId, element, setText, showList } from "./dom.js";
import { count, duration, size } from "./format.js";
import { followStats } from "./link.js";

const SLOTS = 60;
const LABELS = {
  ticks: "ticks",
  tickDuration: "tick time",
  numberOfNetworkedObjects: "entities",
  numberOfConnections: "connections",
  numberOfServerRPCs: "commands",
  numberBytesSent: "sent",
  numberBytesReceived: "received",
  latency: "round trip",
};

const query = new URLSearchParams(location.search);
const number = (name, fallback, least, most) => Math.min(Math.max(Number(query.get(name)) || fallback, least), most);
const asked = query.getAll("keys").join(",").split(/[\s,]+/).filter(Boolean);
const wanted = asked.length ? asked : Object.keys(LABELS);
const specs = new Map();
const graphs = new Map();

document.documentElement.style.fontSize = `${16 * number("scale", 1, 0.5, 8)}px`;
followStats([...wanted, "ticks", "frameInterval", "paused"], number("interval", 0.5, 0.05, 60), {
  figures: (figures) => show(figures).catch(() => showState("reconnecting")),
  closed: () => showState("reconnecting"),
});

function showState(state) {
  setText(byId("state"), state);
  document.body.dataset.state = state;
}

async function show(figures) {
  const matching = (name) =>
    name.endsWith("*") ? Object.keys(figures).filter((key) => key.startsWith(name.slice(0, -1))).sort() : [name];
  const keys = [...new Set(wanted.flatMap(matching))];
  const unknown = keys.filter((key) => !specs.has(key));
  if (unknown.length) {
    const described = await (await fetch(`static/keys.json?${new URLSearchParams({ names: unknown })}`)).json();
    for (const key of unknown) specs.set(key, described[key]);
  }
  showState(figures.paused ? "paused" : "");
  // A key that is left out of one summary keeps its line, so that the overlay doesn't jump.
  showList(byId("figures"), [...specs.keys()], String, createLine);
  for (const line of byId("figures").children) updateLine(line, line.dataset.key, figures);
}

function createLine(key) {
  graphs.set(key, []);
  const label = Object.hasOwn(LABELS, key) ? LABELS[key] : key.replace(/^time\./, "");
  return element("li", "", element("span", "", label), element("canvas"), element("b"));
}

function updateLine(line, key, figures) {
  const { kind, unit } = specs.get(key);
  const isPartOfTick = key === "tickDuration" || key.startsWith("time.");
  const isRate = kind === "sum" && !isPartOfTick;
  const divisor = isPartOfTick ? figures.ticks : isRate ? figures.frameInterval / 1e9 : 1;
  const value = (figures[key] || 0) / (divisor || Infinity);
  const format = { nanoseconds: (ns) => duration(ns / 1e6), bytes: size, count }[unit];
  const values = [...graphs.get(key), value].slice(-SLOTS);
  graphs.set(key, values);
  setText(line.lastChild, format(value) + (isRate ? "/s" : ""));
  drawChart(line.children[1], [{ values, colour: GREEN }], { slots: Math.max(values.length, SLOTS / 6) });
}
