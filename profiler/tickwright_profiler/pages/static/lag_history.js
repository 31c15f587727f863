// The panel "Lag over time": any range of the save's flight recorder, as a chart and a list of episodes.
import { readKey, writeKey } from "./address.js";
import { byId, element, setText, showList } from "./dom.js";
import { count, duration } from "./format.js";
import { lagChart } from "./lag_chart.js";
import { onRestart } from "./link.js";
import { rerunButton } from "./rerun.js";
import { day, dayAndSecond, inputValue, minute, second, timeSpan, zoneNote } from "./wall_time.js";

/**
 * @typedef {{ time: number, tick: number, duration_ms: number, parts_ms: Record<string, number>, gc_ms: number,
 *   in_history: boolean }} Spike
 * @typedef {{ start: number, end: number, kind: string, text: string }} Gap
 * @typedef {Gap & { who: string, where: string, felt: boolean, slowest_tick: Spike | null }} Episode
 * @typedef {{ start: number, recorded_seconds: number, paused_seconds: number, players: number,
 *   ticks_per_second: number | null, target_ticks_per_second: number | null, tick_ms: number | null,
 *   worst_tick_ms: number | null, busiest_part: string | null }} Step
 * @typedef {{ start: number, end: number, recorded_seconds: number, episodes: Episode[], gaps: Gap[],
 *   step_seconds: number, steps: Step[] }} Report
 * @typedef {{ report: Report, marks: { start: number, end: number, is_server: boolean, felt: boolean }[],
 *   episode_count: number, felt_count: number, minor_count: number }} LagPage
 */

const RANGE_KEY = "lag";
const DEFAULT_RANGE = "1h";
const REFRESH_MS = 15_000;
const RETRY_MS = 3000;
const PATIENCE_MS = 10_000;
const SHORTEST_RANGE_SECONDS = 300;
const HINT =
  "Red is lag that players felt, and amber lag that they didn't. Grey is a pause, and hatched is unknown. " +
  "Point to read the chart, and drag to zoom in.";

const panel = byId("lag");
const [from, to, all] = ["lag-from", "lag-to", "lag-all"].map((id) => byId(id, HTMLInputElement));
const presets = [.../** @type {NodeListOf<HTMLButtonElement>} */ (panel.querySelectorAll("button[value]"))];
/** @type {LagPage | undefined} */
let shown;
let shownRange = "";
let loading = new AbortController();
let timer = 0;

/** A duration before now, or two ISO times around a `~`. */
const range = () => readKey(RANGE_KEY) ?? DEFAULT_RANGE;

/** @param {string} value */
function setRange(value) {
  writeKey(RANGE_KEY, value, "pushState");
  load();
}

/**
 * @param {number} start
 * @param {number} end
 */
function zoom(start, end) {
  const margin = Math.max(SHORTEST_RANGE_SECONDS - (end - start), 0) / 2;
  const minutes = [Math.floor((start - margin) / 60), Math.ceil((end + margin) / 60)];
  setRange(minutes.map((passed) => `${new Date(passed * 60_000).toISOString().slice(0, 16)}Z`).join("~"));
}

async function load() {
  clearTimeout(timer);
  loading.abort();
  const own = (loading = new AbortController());
  const wanted = range();
  const [since, until] = wanted.split("~");
  const query = new URLSearchParams({ since, ...(until && { until }), all: all.checked ? "1" : "0" });
  for (const preset of presets) preset.ariaPressed = String(preset.value === wanted);
  panel.ariaBusy = String(wanted !== shownRange);
  let problem = "";
  try {
    const signal = AbortSignal.any([own.signal, AbortSignal.timeout(PATIENCE_MS)]);
    const response = await fetch(`lag?${query}`, { signal });
    if (response.ok) show(await response.json(), wanted);
    else problem = await response.text();
  } catch {
    problem = "The server isn't answering.";
  }
  if (own.signal.aborted) return;
  panel.ariaBusy = "false";
  byId("lag-body").hidden = Boolean(problem) && wanted !== shownRange;
  byId("lag-body").classList.toggle("outdated", Boolean(problem));
  setText(byId("lag-problem"), problem);
  // Just after a restart, the save doesn't show yet that the server is back.
  const seemsDown = shown?.report.gaps.some((gap) => gap.kind === "after");
  timer = setTimeout(refresh, problem || seemsDown ? RETRY_MS : REFRESH_MS);
}

function refresh() {
  const isInUse = document.hidden || panel.querySelector("[data-dragging]");
  if (isInUse) timer = setTimeout(refresh, RETRY_MS / 3);
  else load();
}

/**
 * @param {LagPage} page
 * @param {string} wanted
 */
function show(page, wanted) {
  const { report } = page;
  const isEditing = wanted === shownRange && [from, to].some((input) => input === document.activeElement);
  if (!isEditing) [from.value, to.value] = [inputValue(report.start), inputValue(Math.ceil(report.end / 60) * 60)];
  [shown, shownRange] = [page, wanted];
  byId("lag-body").hidden = false;
  setText(byId("lag-summary"), `${summary(page)} ${zoneNote()}`);
  setText(byId("lag-minor"), `Also short spikes that nobody could notice (${count(page.minor_count)})`);
  const events = [...report.episodes, ...report.gaps].sort((one, other) => other.start - one.start);
  /** @param {Gap | Episode} event */
  const keyOf = (event) => JSON.stringify({ ...event, start: Math.round(event.start), end: Math.round(event.end) });
  showList(byId("lag-episodes"), events, keyOf, rowOf);
  draw();
}

/** @param {LagPage} page */
function summary({ report, episode_count: episodes, felt_count: felt }) {
  if (!report.recorded_seconds) return "Nothing was recorded in this range.";
  const recorded = `the ${timeSpan(report.recorded_seconds)} recorded up to ${second(report.end)}`;
  const partly = report.gaps.some((gap) => gap.kind === "profiler_off") ? ", as far as it was measured" : "";
  if (!episodes) return `No episode of lag in ${recorded}${partly}.`;
  const listed = report.episodes.length;
  const cut = episodes > listed ? ` The worst ${listed} are listed; zoom in for the rest.` : "";
  const total = `${count(episodes)} ${episodes > 1 ? "episodes" : "episode"}`;
  return `${total} of lag in ${recorded}. Players felt ${count(felt)}.${cut}`;
}

/** @param {Gap | Episode} event */
function rowOf(event) {
  const when = element("button", "when", dayAndSecond(event.start));
  Object.assign(when, { type: "button", title: "Zoom to this" });
  const margin = (event.end - event.start) / 4;
  when.onclick = () => zoom(event.start - margin, event.end + margin);
  const words = element("p", "", element("bdi", "", event.text));
  const row = element("li", "unknown", when, element("span", "length", timeSpan(event.end - event.start)), words);
  if (!("felt" in event)) return row;
  row.className = event.felt ? "felt" : "unfelt";
  if (!event.felt) words.append(element("span", "quiet", " No player felt it."));
  const spike = event.slowest_tick;
  if (spike?.in_history) row.append(rerunButton(spike));
  else if (spike) words.append(element("span", "quiet", ` Tick ${count(spike.tick)} is no longer in the history.`));
  return row;
}

function draw() {
  const holder = byId("lag-chart");
  if (shown && holder.clientWidth) holder.replaceChildren(lagChart(shown, holder.clientWidth, { point, zoom }));
}

/** @param {number | null} unix */
function point(unix) {
  const text = unix === null || !shown ? HINT : `${day(unix)} ${minute(unix)}: ${reading(shown.report, unix)}`;
  setText(byId("lag-reading"), text);
}

/**
 * @param {Report} report
 * @param {number} unix
 */
function reading({ gaps, steps, step_seconds: stepSeconds }, unix) {
  const gap = gaps.find((one) => one.start <= unix && unix <= one.end);
  const step = steps.find((one) => one.start <= unix && unix < one.start + stepSeconds);
  if (gap || !step) return gap?.text ?? "Not recorded.";
  const players = `${count(step.players)} ${step.players === 1 ? "player" : "players"}`;
  if (step.tick_ms === null) return `${step.paused_seconds ? "paused" : "no ticks"}, ${players}.`;
  const rate = `${count(step.ticks_per_second ?? 0)} of ${count(step.target_ticks_per_second ?? 0)} ticks a second`;
  const times = `${duration(step.tick_ms)} a tick, the slowest ${duration(step.worst_tick_ms ?? 0)}`;
  const part = step.busiest_part ? `, most time in ${step.busiest_part}` : "";
  return `${rate}, ${times}${part}, ${players} (over ${timeSpan(stepSeconds)}).`;
}

export function startLagHistory() {
  for (const preset of presets) preset.onclick = () => setRange(preset.value);
  byId("lag-range").onsubmit = (event) => {
    event.preventDefault();
    const [start, end] = [from, to].map((input) => new Date(input.value).getTime() / 1000);
    zoom(Math.min(start, end), Math.max(start, end));
  };
  all.onchange = load;
  addEventListener("popstate", () => range() !== shownRange && load());
  new ResizeObserver(draw).observe(byId("lag-chart"));
  onRestart(() => {
    // Their ticks may have left the history.
    byId("lag-episodes").replaceChildren();
    load();
  });
  point(null);
  load();
}
