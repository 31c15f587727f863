// What the server tells every viewer: the verdict, the pace and the slowest ticks.
import { byId, element, setText, showList } from "./dom.js";
import { count } from "./format.js";
import { showPace } from "./graphs.js";
import { showSlowTicks } from "./slow_ticks.js";
import { showVerdict } from "./verdict.js";

/**
 * @typedef {object} Overview
 * @property {string} run
 * @property {string} simulation
 * @property {string[]} mods
 * @property {number} tick
 * @property {number} speed 0 while paused.
 * @property {number} speed_factor
 * @property {boolean} profiler_enabled
 * @property {number} hooks
 * @property {import("./verdict.js").Verdict} verdict
 * @property {import("./slow_ticks.js").Spike[]} spikes
 */

/** @param {Overview} overview */
export function showOverview(overview) {
  const { speed } = overview;
  setText(byId("game"), overview.simulation);
  showList(byId("mods"), overview.mods, String, (name) => element("span", "mod", name));
  setText(byId("clock"), `tick ${count(overview.tick)} · ${speed ? `speed ${speed}` : "paused"}`);
  showVerdict(overview.verdict);
  showPace(overview);
  showSlowTicks(overview);
}
