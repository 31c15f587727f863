// The analyzer's panel: attaching, the list of entries, and opening and closing tabs.
import { FIRST_ENTRY, readPlace, takeToken, writePlace } from "./address.js";
import { byId, element, setText, showList } from "./dom.js";
import { count, duration, percent } from "./format.js";
import { clearRows, setUpRows, showRows } from "./rows.js";
import { settings } from "./settings.js";
import { dropToken, keepToken, keptToken } from "./token.js";

/**
 * The server's `EntryFigures`, `Culprit` and `Report`.
 * @typedef {object} Entry
 * @property {string} title
 * @property {"tick" | "frame"} category
 * @property {number} periods
 * @property {number} average_ms
 * @property {Record<string, string>} unresolved
 * @typedef {{ function: string, mod: string, share: number, entry: string, row: number, label: string }} Culprit
 * @typedef {import("./rows.js").EntryReport & {
 *   built_in: Entry[], tabs: Entry[], own_cost_ms: number, costliest: Culprit | null, frozen: boolean, warning: string
 * }} Report
 */

const ATTACH_RETRY_MS = 1000;

/** @type {import("./link.js").Send} */
let send;
let place = readPlace();
/**
 * The row whose details show: the chosen one, or else the top one. Its number lasts as long as the attachment.
 * @type {number | null}
 */
let rowId = null;
/**
 * The titles of the tabs in the mods' files, or null until the server has attached.
 * @type {string[] | null}
 */
let modTabs = null;
/** @type {number | null} */
let ownCostMs = null;
/**
 * The entry that was last brought into sight.
 * @type {string | null}
 */
let revealed = null;
let hooks = 0;
let frozen = false;
let retry = 0;

/** @param {import("./link.js").Send} sender */
export function setUpAnalyzer(sender) {
  send = sender;
  keepLinkedToken();
  addEventListener("hashchange", () => {
    const linked = readPlace();
    if (!keepLinkedToken() && JSON.stringify(linked) === JSON.stringify(place)) return;
    place = linked;
    attach();
  });
  const [token, target] = [byId("token", HTMLInputElement), byId("target", HTMLInputElement)];
  onSubmit("attach", () => {
    keepToken(token.value.trim());
    token.value = "";
    attach();
  });
  onSubmit("open", () => {
    const [mode, name] = [byId("mode", HTMLSelectElement).value, target.value.trim()];
    const typed = mode === "functions" || /^\w+\s*=/.test(name) ? name : `${mode}=${name}`;
    open({ type: "open", target: typed, category: byId("category", HTMLSelectElement).value });
  });
  target.oninput = () => send({ type: "complete", text: target.value });
  byId("restart").onclick = () => {
    setFrozen(false);
    send({ type: "restart" });
    look();
  };
  byId("freeze").onclick = () => {
    setFrozen(!frozen);
    look();
  };
  byId("detach").onclick = () => {
    send({ type: "detach" });
    forgetToken();
  };
  setUpRows({
    choose: (entry, { id, label }) => go({ entry, row: label }, id),
    sort: (sort) => go({ sort }, rowId),
    drill: (entry, row, mode) => open({ type: "drill", entry, row, mode }),
  });
}

/** Starts afresh, since whatever shows came from another connection, and perhaps from another server. */
export function attach() {
  clear();
  const token = keptToken();
  if (token) send({ type: "attach", token, tabs: place.tabs, closed: place.closed });
}

/** Tells the server what the panel shows. */
export function look() {
  const { entry, row: label } = place;
  send({ type: "look", entry, row: rowId, label, frozen, refresh_hz: settings.refreshHz });
}

/** @param {number} hookCount */
export function showHooks(hookCount) {
  hooks = hookCount;
  const cost = ownCostMs === null ? "" : `, costing ${duration(ownCostMs)} a tick`;
  setText(byId("cost"), hooks ? `${count(hooks)} hooks${cost}` : "no hooks");
}

export const analyzerMessages = {
  /** @param {{ mod_tabs: string[] }} message */
  attached({ mod_tabs: titles }) {
    modTabs = titles;
    byId("analyzer").classList.add("is-attached");
    look();
  },
  starting() {
    retry = setTimeout(attach, ATTACH_RETRY_MS);
  },
  /** @param {{ text: string }} message */
  refused({ text }) {
    forgetToken();
    showProblem(text);
  },
  /** @param {{ text: string }} message */
  problem: ({ text }) => showProblem(text),
  /** @param {{ entry: string }} message */
  opened: ({ entry }) => go({ entry, row: "" }),
  /** @param {{ names: string[] }} message */
  completions({ names }) {
    byId("names").replaceChildren(...names.map((name) => new Option(name)));
  },
  /** @param {Report} report */
  report(report) {
    if (!modTabs) return;
    const titles = report.tabs.map(({ title }) => title);
    place.tabs = titles.filter((title) => !modTabs?.includes(title));
    place.closed = modTabs.filter((title) => !titles.includes(title));
    // A report from before the last click may still have been on its way.
    const exists = [...report.built_in, ...report.tabs].some(({ title }) => title === place.entry);
    if (!exists || report.entry === place.entry) show(report);
    writePlace(place);
  },
};

/** @param {Report} report */
function show(report) {
  ownCostMs = report.own_cost_ms;
  showHooks(hooks);
  showCostliest(report.costliest);
  showEntries(report);
  const top = showRows(report, place.sort);
  if (!place.row && top && top.id !== rowId) go({}, top.id);
}

/**
 * @param {Partial<import("./address.js").Place>} change
 * @param {number | null} [id]
 */
function go(change, id = null) {
  place = { ...place, ...change };
  rowId = id;
  writePlace(place);
  look();
}

function clear() {
  clearTimeout(retry);
  modTabs = rowId = ownCostMs = revealed = null;
  setFrozen(false);
  showHooks(0);
  showProblem("");
  showCostliest(null);
  clearRows();
  for (const id of ["tabs", "tick-entries", "frame-entries", "unresolved", "names", "entry-title"]) {
    byId(id).replaceChildren();
  }
  setText(byId("entry-summary"), "attaching…");
}

function keepLinkedToken() {
  const token = takeToken();
  if (token) keepToken(token);
  return Boolean(token);
}

function forgetToken() {
  dropToken();
  byId("analyzer").classList.remove("is-attached");
  clear();
}

/** @param {boolean} isFrozen */
function setFrozen(isFrozen) {
  frozen = isFrozen;
  byId("freeze").ariaPressed = String(frozen);
}

/**
 * @param {string} id
 * @param {() => void} act
 */
function onSubmit(id, act) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

/** @param {object} request */
function open(request) {
  showProblem("");
  send(request);
}

/** @param {string} entry */
function close(entry) {
  send({ type: "close", entry });
  if (place.entry === entry) go({ entry: FIRST_ENTRY, row: "" });
}

/** @param {string} text */
function showProblem(text) {
  setText(byId("problem"), text);
  byId("problem").hidden = !text;
}

/** @param {Culprit | null} culprit */
function showCostliest(culprit) {
  const button = byId("costliest");
  button.hidden = !culprit;
  if (!culprit) return;
  const [share, name, mod] = button.children;
  setText(share, `Costliest: ${percent(culprit.share)} of a tick`);
  setText(name, culprit.function);
  setText(mod, culprit.mod);
  button.onclick = () => go({ entry: culprit.entry, row: culprit.label }, culprit.row);
}

/** @param {Report} report */
function showEntries({ built_in: builtIn, tabs, entry: chosen, frozen: isFrozen, warning }) {
  /** @type {(id: string, entries: Entry[], closable: boolean) => void} */
  const list = (id, entries, closable) => {
    const titles = entries.map(({ title }) => title);
    showList(byId(id), entries, ({ title }) => title, ({ title }) => entryItem(title, closable), (item, entry) => {
      const [name, time] = item.children[0].children;
      item.ariaCurrent = String(entry.title === chosen);
      item.classList.toggle("incomplete", Object.keys(entry.unresolved).length > 0);
      setText(name, shortTitle(entry.title, titles));
      setText(time, duration(entry.average_ms));
    });
  };
  for (const category of ["tick", "frame"]) {
    list(`${category}-entries`, builtIn.filter((entry) => entry.category === category), false);
  }
  list("tabs", tabs, true);
  byId("tabs-heading").hidden = !tabs.length;
  if (revealed !== chosen) reveal(chosen);

  const entry = [...builtIn, ...tabs].find(({ title }) => title === chosen);
  if (!entry) return;
  setText(byId("entry-title"), entry.title);
  setText(byId("entry-summary"), summaryOf(entry, isFrozen));
  byId("entry-summary").classList.toggle("frozen", isFrozen);
  const notes = new Set([...Object.values(entry.unresolved), warning].filter(Boolean));
  showList(byId("unresolved"), [...notes], String, (note) => element("li", "", note));
}

/** @param {string} title */
function reveal(title) {
  const item = document.querySelector("#analyzer nav [aria-current='true']");
  const nav = item?.closest("nav");
  if (!item || !nav) return;
  // Attaching scrolls only the list, and leaves the page where the user has it.
  if (revealed === null) nav.scrollTop += item.getBoundingClientRect().bottom - nav.getBoundingClientRect().bottom;
  else item.scrollIntoView({ block: "nearest" });
  revealed = title;
}

/**
 * @param {Entry} entry
 * @param {boolean} isFrozen
 */
function summaryOf({ category, periods, average_ms: averageMs }, isFrozen) {
  if (!periods) return isFrozen ? `no ${category} yet; release Freeze to see figures` : `no ${category} yet`;
  const over = `${count(periods)} ${category}${periods === 1 ? "" : "s"}`;
  return `${duration(averageMs)} a ${category}, over ${over}${isFrozen ? ", frozen" : ""}`;
}

/**
 * A title without its module, unless another would then read the same.
 * @param {string} title
 * @param {string[]} titles
 */
function shortTitle(title, titles) {
  /** @param {string} whole */
  const shorten = (whole) => whole.replace(/^(\w+=)?[\w.]+:(?=[\w<])/, "$1");
  return titles.some((other) => other !== title && shorten(other) === shorten(title)) ? title : shorten(title);
}

/**
 * @param {string} title
 * @param {boolean} closable
 */
function entryItem(title, closable) {
  const button = Object.assign(element("button", "", element("span", "name"), element("span")), { title });
  button.onclick = () => {
    showProblem("");
    go({ entry: title, row: "" });
  };
  const item = element("li", "", button);
  if (closable) {
    const closer = element("button", "close", "×");
    item.append(Object.assign(closer, { ariaLabel: `Close ${title}`, onclick: () => close(title) }));
  }
  return item;
}
