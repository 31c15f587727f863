// The list of the slowest ticks, each of which opens into its parts.
import { swatch } from "./chart.js";
import { byId, element, showList } from "./dom.js";
import { count, duration } from "./format.js";
import { onRestart } from "./link.js";
import { rerunButton } from "./rerun.js";

/**
 * @typedef {object} Spike
 * @property {number} tick
 * @property {number} duration_ms
 * @property {Record<string, number>} parts_ms The longest first.
 * @property {number} gc_ms
 * @property {number} save_ms
 */

/** @type {Spike[]} */
let shown = [];

onRestart(() => {
  shown = [];
  byId("spikes").replaceChildren();
});

/** @param {import("./overview.js").Overview} overview */
export function showSlowTicks(overview) {
  const list = byId("spikes");
  const current = new Set(overview.spikes.map(keyOf));
  // A tick that is being read stays, even when the server's list has moved on.
  const isOpen = (/** @type {Spike} */ spike) => list.querySelector(`[data-key="${keyOf(spike)}"] > details[open]`);
  const kept = shown.filter((spike) => !current.has(keyOf(spike)) && isOpen(spike));
  shown = [...overview.spikes, ...kept].sort((one, other) => other.duration_ms - one.duration_ms);
  showList(list, shown, keyOf, createItem, (item, spike) => {
    item.classList.toggle("past", !current.has(keyOf(spike)));
    item.style.setProperty("--share", String(spike.duration_ms / shown[0].duration_ms));
  });
}

/**
 * After a rewind, a tick's number can come twice.
 * @param {Spike} spike
 */
const keyOf = (spike) => `${spike.tick}:${spike.duration_ms}`;

/** @param {Spike} spike */
function createItem(spike) {
  const parts = Object.entries(spike.parts_ms);
  const bar = element("span", "parts");
  for (const [name, ms] of parts) {
    const part = Object.assign(swatch(name), { title: `${name}: ${duration(ms)}` });
    part.style.flexGrow = String((1000 * ms) / spike.duration_ms);
    bar.append(part);
  }
  const notes = [
    parts[0]?.[0],
    spike.gc_ms && `garbage collection ${duration(spike.gc_ms)}`,
    spike.save_ms && `save ${duration(spike.save_ms)}`,
  ];
  const remarks = element("span", "quiet name notes", notes.filter(Boolean).join(" · "));
  const summary = element(
    "summary",
    "",
    element("span", "", `tick ${count(spike.tick)}`),
    element("b", "", duration(spike.duration_ms)),
    element("span", "", bar),
    element("span", "with-rerun", remarks, rerunButton(spike)),
  );
  const breakdown = parts.map(([name, ms]) => element("li", "", swatch(name), `${name} ${duration(ms)}`));
  return element("li", "", element("details", "", summary, element("ul", "", ...breakdown)));
}
