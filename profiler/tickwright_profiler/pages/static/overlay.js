// /overlay?keys=ticks,tickDuration,time.*&interval=0.5&scale=1.5
import { drawChart, GREEN } from "./chart.js";
import { byId, element, setText, showList } from "./dom.js";
import { count, duration, size } from "./format.js";
import { followStats } from "./link.js";

/**
 * @typedef {import("./link.js").Figures} Figures
 * @typedef {{ kind: "sum" | "gauge" | "maximum", unit: keyof typeof FORMATS, help: string }} KeySpec
 * @typedef {{ key: string, spec: KeySpec, values: number[], wasSeen: boolean }} Line
 */

const SLOTS = 60;
// Even at one tick a second, there is a record within this time.
const RECORD_SECONDS = 2;
const FORMATS = { nanoseconds: (/** @type {number} */ ns) => duration(ns / 1e6), bytes: size, count };
const LABELS = new Map([
  ["ticks", "ticks"],
  ["tickDuration", "tick time"],
  ["numberOfNetworkedObjects", "entities"],
  ["numberOfConnections", "connections"],
  ["numberOfServerRPCs", "commands"],
  ["numberBytesSent", "sent"],
  ["numberBytesReceived", "received"],
  ["latency", "round trip"],
]);

const query = new URLSearchParams(location.search);
/** @type {(name: string, fallback: number, least: number, most: number) => number} */
const number = (name, fallback, least, most) => Math.min(Math.max(Number(query.get(name)) || fallback, least), most);
const asked = query.getAll("keys").join(",").split(/[\s,]+/).filter(Boolean);
const wanted = asked.length ? asked : [...LABELS.keys()];
const intervalSeconds = number("interval", 0.5, 0.05, 60);
/** @type {Map<string, Line>} */
let lines = new Map();
/** @type {import("./link.js").LinkState} */
let linkState = "starting";
/** @typedef {"" | "paused" | "no records"} GameState */
/** @type {GameState} */
let gameState = "";
let silence = 0;

document.documentElement.style.fontSize = `${16 * number("scale", 1, 0.5, 8)}px`;
// Asked for by its name, a key that nobody fills would come as 0. Asked for as a prefix, it is left out.
const patterns = wanted.map((name) => (name.endsWith("*") ? name : `${name}*`));
followStats([...patterns, "ticks", "frameInterval", "paused"], intervalSeconds, {
  opened() {
    // It may be another server now, with other keys.
    lines = new Map();
    byId("figures").replaceChildren();
    expectRecords("");
  },
  changed(state) {
    linkState = state;
    showState();
  },
  figures(figures) {
    expectRecords(figures.paused ? "paused" : "");
    // If the keys' descriptions can't be fetched, the link says why, and the next figures try again.
    describe(figures).then(() => show(figures), () => {});
  },
});

/** @param {GameState} state */
function expectRecords(state) {
  gameState = state;
  showState();
  clearTimeout(silence);
  silence = setTimeout(() => expectRecords("no records"), 1000 * (intervalSeconds + RECORD_SECONDS));
}

function showState() {
  const state = linkState === "live" ? gameState : linkState;
  setText(byId("state"), state);
  document.body.dataset.state = state;
}

/**
 * Adds a line for each new key. One that is left out of a summary keeps its line, so that the overlay doesn't jump.
 * @param {Figures} figures
 */
async function describe(figures) {
  /** @param {string} name */
  const matching = (name) =>
    name.endsWith("*") ? Object.keys(figures).filter((key) => key.startsWith(name.slice(0, -1))).sort() : [name];
  const known = lines;
  const names = [...new Set(wanted.flatMap(matching))].filter((key) => !known.has(key));
  if (!names.length) return;
  const specs = await (await fetch(`static/keys.json?${new URLSearchParams({ names: names.join(",") })}`)).json();
  for (const key of names) {
    if (specs[key] && !known.has(key)) known.set(key, { key, spec: specs[key], values: [], wasSeen: false });
  }
}

/** @param {Figures} figures */
function show(figures) {
  /** @param {Line} line */
  const create = ({ key }) => {
    const label = LABELS.get(key) ?? key.replace(/^time\./, "");
    return element("li", "", element("span", "", label), element("canvas"), element("b"));
  };
  showList(byId("figures"), [...lines.values()], ({ key }) => key, create, (item, line) => {
    const reading = read(line, figures);
    setText(item.children[2], reading);
    item.classList.toggle("unknown", !line.values.length);
  });
  // Only now do new lines have their size.
  [...lines.values()].forEach(({ values }, index) => {
    const slots = Math.max(values.length, SLOTS / 6);
    drawChart(byId("figures").getElementsByTagName("canvas")[index], [{ values, colour: GREEN }], { slots });
  });
}

/**
 * Adds the key's value to its graph, if it has one, and words it.
 * @param {Line} line
 * @param {Figures} figures
 */
function read(line, figures) {
  const { key, spec: { kind, unit, help } } = line;
  const isPartOfTick = key === "tickDuration" || key.startsWith("time.");
  line.wasSeen ||= Object.hasOwn(figures, key);
  if (!line.wasSeen) {
    const isDeclared = help && !isPartOfTick;
    if (!isDeclared) return "key not seen";
    if (kind === "gauge") return "–";
  }
  if (isPartOfTick && !figures.ticks) return "–";
  const isRate = kind === "sum" && !isPartOfTick;
  const divisor = isPartOfTick ? figures.ticks : isRate ? figures.frameInterval / 1e9 : 1;
  const value = (figures[key] || 0) / (divisor || Infinity);
  line.values = [...line.values, value].slice(-SLOTS);
  return FORMATS[unit](value) + (isRate ? "/s" : "");
}
