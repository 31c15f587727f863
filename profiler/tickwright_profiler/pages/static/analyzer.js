// @ts-nocheck
// The analyzer's panel: attaching, the list of entries, and opening and closing tabs.
import { byId, element, setText, showList } from "./dom.js";
import { count, duration, percent } from "./format.js";
import { setUpRows, showRows } from "./rows.js";
import { settings } from "./settings.js";

const TOKEN_STORE = "tickwright.token";
const ATTACH_RETRY_MS = 1000;

let send;
let view = { entry: "Tick", row: null };
let hooks = 0;
let ownCostMs = null;
let frozen = false;
let awaitsAnswer = false;
/** What the user opened, by title, to open again after a lost connection. */
const openedTabs = new Map();
let opening = [];

export function setUpAnalyzer(sender) {
  send = sender;
  // A fragment never leaves the browser, so a link may carry the token there.
  const linked = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (linked) {
    sessionStorage.setItem(TOKEN_STORE, linked);
    history.replaceState(null, "", location.pathname);
  }
  onSubmit("attach", () => {
    sessionStorage.setItem(TOKEN_STORE, byId("token").value.trim());
    byId("token").value = "";
    attach();
  });
  onSubmit("open", () => {
    const [mode, name] = [byId("mode").value, byId("target").value.trim()];
    const target = mode === "functions" || name.includes("=") ? name : `${mode}=${name}`;
    open({ type: "open", target, category: byId("category").value });
  });
  byId("target").oninput = () => send({ type: "complete", text: byId("target").value });
  byId("restart").onclick = () => send({ type: "restart" });
  byId("freeze").onclick = () => (byId("freeze").ariaPressed = frozen = !frozen);
  byId("detach").onclick = () => {
    send({ type: "detach" });
    forgetToken();
  };
  setUpRows({
    choose: (row) => look({ row }),
    drill: ({ entry, category }, row, mode) => open({ type: "drill", entry, category, row, mode }),
  });
}

export function attach() {
  const token = sessionStorage.getItem(TOKEN_STORE);
  if (token) send({ type: "attach", token });
}

export function look(change = {}) {
  view = { ...view, ...change };
  awaitsAnswer = true;
  send({ type: "look", ...view, refresh_hz: settings.refreshHz });
}

export function showHooks(hookCount) {
  hooks = hookCount;
  const cost = ownCostMs === null ? "" : `, costing ${duration(ownCostMs)} a tick`;
  setText(byId("cost"), hooks ? `${count(hooks)} hooks${cost}` : "no hooks");
}

export const analyzerMessages = {
  attached() {
    showProblem("");
    byId("analyzer").classList.add("is-attached");
    const again = [...openedTabs.values()];
    openedTabs.clear();
    opening = [];
    again.forEach(open);
    look({ row: null });
  },
  starting: () => setTimeout(attach, ATTACH_RETRY_MS),
  refused({ text }) {
    forgetToken();
    showProblem(text);
  },
  problem({ text }) {
    opening.shift();
    showProblem(text);
  },
  opened({ entry }) {
    const request = opening.shift();
    // A row's number doesn't outlive the server, but the title of a tab about it is a target.
    openedTabs.set(entry, { type: "open", target: request?.target ?? entry, category: request?.category });
    look({ entry, row: null });
  },
  completions({ names }) {
    byId("names").replaceChildren(...names.map((name) => new Option(name)));
  },
  report(report) {
    if (frozen && !awaitsAnswer) return;
    // A frozen page still answers a click, and reports from before the click may be on their way.
    const exists = [...report.built_in, ...report.tabs].some(({ title }) => title === view.entry);
    awaitsAnswer = exists && (report.entry !== view.entry || (view.row !== null && report.row !== view.row));
    ownCostMs = report.own_cost_ms;
    showHooks(hooks);
    showCostliest(report.costliest);
    showEntries(report);
    showRows(report);
  },
};

function onSubmit(id, act) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

function open(request) {
  showProblem("");
  opening.push(request);
  send(request);
}

function close(entry) {
  openedTabs.delete(entry);
  send({ type: "close", entry });
  look(view.entry === entry ? { entry: "Tick", row: null } : {});
}

function forgetToken() {
  sessionStorage.removeItem(TOKEN_STORE);
  byId("analyzer").classList.remove("is-attached");
  ownCostMs = null;
}

function showProblem(text) {
  setText(byId("problem"), text);
  byId("problem").hidden = !text;
}

function showCostliest(culprit) {
  const button = byId("costliest");
  button.hidden = !culprit;
  if (!culprit) return;
  const [share, name, mod] = button.children;
  setText(share, `Costliest: ${percent(culprit.share)} of a tick`);
  setText(name, culprit.function);
  setText(mod, culprit.mod);
  button.onclick = () => look({ entry: culprit.entry, row: culprit.row });
}

function showEntries({ built_in: builtIn, tabs, entry: chosen }) {
  const list = (id, entries, closable) =>
    showList(byId(id), entries, ({ title }) => title, ({ title }) => entryItem(title, closable), (item, entry) => {
      item.ariaCurrent = entry.title === chosen;
      item.classList.toggle("incomplete", Object.keys(entry.unresolved).length > 0);
      setText(item.firstChild.lastChild, duration(entry.average_ms));
    });
  for (const category of ["tick", "frame"]) {
    list(`${category}-entries`, builtIn.filter((entry) => entry.category === category), false);
  }
  list("tabs", tabs, true);
  byId("tabs-heading").hidden = !tabs.length;

  const entry = [...builtIn, ...tabs].find(({ title }) => title === chosen);
  const { category, periods } = entry;
  setText(byId("entry-title"), entry.title);
  setText(
    byId("entry-summary"),
    periods ? `${duration(entry.average_ms)} a ${category}, over ${count(periods)} ${category}s` : `no ${category} yet`,
  );
  showList(byId("unresolved"), Object.values(entry.unresolved), String, (reason) => element("li", "", reason));
}

function entryItem(title, closable) {
  // The end of a long name says more than its start.
  const short = title.replace(/^(\w+=)?[\w.:]+[.:](?=\w+$)/, (_, mode = "") => mode.replace("=", " "));
  const button = Object.assign(element("button", "", element("span", "name", short), element("span")), { title });
  button.onclick = () => {
    showProblem("");
    look({ entry: title, row: null });
  };
  const item = element("li", "", button);
  if (closable) {
    const closer = element("button", "close", "×");
    item.append(Object.assign(closer, { ariaLabel: `Close ${title}`, onclick: () => close(title) }));
  }
  return item;
}
