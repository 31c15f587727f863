// The panel "History", for admins: who ordered what, the world just before it, and rewinding or banning from there.
import { byId, element, setText } from "./dom.js";
import { count } from "./format.js";
import { link } from "./link.js";
import { pictureAt } from "./rerun.js";
import { dropToken, keepToken, keptToken } from "./token.js";
import { dayAndSecond, zoneNote } from "./wall_time.js";

/**
 * @typedef {{ id: string, entry: number, tick: number, time: number | null, player: number, name: string | null,
 *   name_now: string | null, banned: boolean, description: string, fields: string }} Row
 * @typedef {[number, number] | null} Place
 * @typedef {{ rows: Row[], next: Place, names: string[], rewinds: number }} Found
 * @typedef {{ commands: number, rewinds: number, can_undo: boolean, notice: string, paused: boolean }} State
 */

const SERVER = 0;
const TYPING_MS = 250;
const LOST = "The connection to the server was lost.";
const REWIND_QUESTION =
  "Rewind to just before this command? Everything since then is taken back for all players, " +
  "and the game is left paused. You can undo it.";
const UNDO_QUESTION = "Go back to the game as it was before the rewind? What was played since is kept beside the save.";
const BAN_EFFECT =
  "They are disconnected, and can't come back until you run the command admin unban. " +
  "What they did stays, unless you rewind.";
const TOKEN_HINT = "The token is TICKWRIGHT_ADMIN_TOKEN, or in the file that the server named when it started.";

const panel = byId("history");
const [tokenInput, player, match, withServer] = ["token", "player", "match", "server"].map((name) =>
  byId(`history-${name}`, HTMLInputElement),
);
const [newer, older, newest, undo, pause] = ["newer", "older", "newest", "undo", "pause"].map((name) =>
  byId(`history-${name}`, HTMLButtonElement),
);
const dialog = byId("history-dialog", HTMLDialogElement);

/** @type {import("./link.js").Send | undefined} */
let send;
/** @type {Map<number, { resolve: (answer: any) => void, reject: (error: Error) => void }>} */
const waiting = new Map();
let requests = 0;
let searches = 0;
let typing = 0;
/** @type {State | undefined} */
let state;
/** @type {State | undefined} */
let stateWhenListed;
/** @type {Place[]} Where each page up to the shown one starts. */
let pages = [null];
let drawing = new AbortController();

const token = () => keptToken() ?? "";
const isOpen = () => panel.dataset.open === "true";

/** @param {boolean} open */
function setOpen(open) {
  panel.dataset.open = String(open);
  if (open) return;
  searches++;
  dialog.close();
  byId("history-rows").replaceChildren();
}

/**
 * @param {string} text
 * @param {boolean} [isBad]
 */
function say(text, isBad = false) {
  const parts = text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));
  byId("history-note").replaceChildren(...(text ? parts : []));
  byId("history-note").classList.toggle("bad", isBad);
}

/**
 * Says it in answer to the user, who may have scrolled down the list.
 * @param {string} text
 * @param {boolean} [isBad]
 */
function answerWith(text, isBad = false) {
  say(text, isBad);
  panel.scrollIntoView();
}

/**
 * @param {string} text
 * @param {boolean} [isBad]
 */
function askForToken(text, isBad = false) {
  tokenInput.hidden = false;
  answerWith(text, isBad);
  tokenInput.focus();
}

/**
 * Rejects with a sentence for the user.
 * @param {object} request
 * @returns {Promise<any>}
 */
function ask(request) {
  return new Promise((resolve, reject) => {
    const number = ++requests;
    if (send?.({ ...request, token: token(), number })) waiting.set(number, { resolve, reject });
    else reject(new Error(LOST));
  });
}

/** @param {any} message */
function receive(message) {
  if (message.type === "state") return showState(message);
  const { number, answer } = message;
  const asker = waiting.get(number);
  waiting.delete(number);
  if (answer?.type === "refused") {
    dropToken();
    setOpen(false);
    askForToken(answer.text, true);
  }
  if (answer?.type === "refused" || answer?.type === "problem") asker?.reject(new Error(answer.text));
  else asker?.resolve(answer);
}

/** @param {State} latest */
function showState(latest) {
  const isNewHistory = state?.rewinds !== latest.rewinds;
  const said = byId("history-note").textContent ?? "";
  // The admin who rewound has a fuller answer, which begins with the notice.
  if (isNewHistory && state && isOpen() && !said.startsWith(latest.notice)) say(latest.notice);
  else if (!state && said === LOST) say("");
  state = latest;
  if (!token() && isOpen()) setOpen(false);
  undo.hidden = !latest.can_undo;
  setText(pause, latest.paused ? "Resume the game" : "Pause the game");
  pause.classList.toggle("primary", latest.paused);
  const added = latest.commands - (stateWhenListed ?? latest).commands;
  setText(newest, added > 0 ? `Show ${count(added)} new` : "Refresh");
  if (!isNewHistory || !isOpen()) return;
  // The row that the dialog shows may be gone, and its id another's.
  if (dialog.open && !dialog.dataset.busy) {
    dialog.close();
    panel.scrollIntoView();
  }
  list([null]);
}

/** @param {import("./link.js").LinkState} to */
function changed(to) {
  panel.dataset.link = to;
  if (dialog.dataset.busy) showWaiting();
}

function showWaiting() {
  setText(byId("history-question"), panel.dataset.link === "live" ? "Working…" : "The server isn't answering…");
}

function closed() {
  // The server may come back with another save, of which the last answer would be untrue.
  if (state) say("");
  state = undefined;
  for (const { reject } of waiting.values()) reject(new Error(`${LOST} Check whether that was done.`));
  waiting.clear();
}

/** @param {Place[]} wanted */
async function list(wanted) {
  const search = ++searches;
  const filter = { player: player.value.trim(), match: match.value.trim(), with_server: withServer.checked };
  const stateBefore = state;
  panel.ariaBusy = "true";
  try {
    /** @type {Found} */
    let found = await ask({ type: "search", ...filter, before: wanted.at(-1) });
    // The server reads a bounded part of the journal for each request.
    while (search === searches && !found.rows.length && found.next) {
      setText(byId("history-summary"), `Searching, with ${count(found.next[0])} entries of the journal at most to go…`);
      found = await ask({ type: "search", ...filter, before: found.next });
    }
    if (search !== searches) return;
    [pages, stateWhenListed] = [wanted, stateBefore];
    showRows(found, Boolean(filter.player || filter.match));
  } catch (error) {
    if (search === searches) say(/** @type {Error} */ (error).message, true);
  } finally {
    if (search === searches || !isOpen()) panel.ariaBusy = "false";
  }
}

/**
 * @param {Found} found
 * @param {boolean} isFiltered
 */
function showRows({ rows, next, names, rewinds }, isFiltered) {
  byId("history-rows").replaceChildren(...rows.map((row) => element("li", "", rowButton(row, rewinds))));
  byId("history-names").replaceChildren(...names.map((name) => new Option(name)));
  newer.disabled = pages.length === 1;
  older.disabled = !next;
  older.onclick = () => list([...pages, next]);
  const none = pages.length > 1 ? "There are no older ones." : isFiltered ? "No command matches." : "No commands yet.";
  setText(byId("history-summary"), rows.length ? `Page ${pages.length}, the newest first. ${zoneNote()}` : none);
}

/** @param {Row} row */
const whenOf = (row) => (row.time === null ? "time unknown" : dayAndSecond(row.time));

/** @param {Row} row */
function whoOf(row) {
  if (row.player === SERVER) return element("i", "quiet", "the server");
  const who = element("span", "", element("bdi", "player", row.name ?? `player ${row.player}`));
  const nameNow = row.name_now ?? row.name;
  if (nameNow !== row.name) who.append(element("span", "tag", "now ", element("bdi", "", nameNow ?? "")));
  if (row.banned) who.append(element("span", "tag bad", "banned"));
  return who;
}

/** @param {Row} row */
function sentenceOf(row) {
  return [whoOf(row), " ", element("bdi", "", row.description), " ", element("bdi", "fields", row.fields)];
}

/**
 * @param {Row} row
 * @param {number} rewinds
 */
function rowButton(row, rewinds) {
  const tick = element("span", "tick quiet", `tick ${count(row.tick)}`);
  const what = element("span", "what", ...sentenceOf(row));
  const button = element("button", "", element("span", "quiet", whenOf(row)), tick, what);
  button.type = "button";
  button.onclick = () => showRow(row, rewinds);
  return button;
}

/**
 * @param {string} label
 * @param {() => void} act
 * @param {string} [className]
 */
function action(label, act, className = "") {
  return Object.assign(element("button", className, label), { type: "button", onclick: act });
}

/**
 * @param {string} title
 * @param {...Node} parts
 */
function openDialog(title, ...parts) {
  setText(byId("history-title"), title);
  byId("history-detail").replaceChildren(...parts);
  byId("history-question").replaceChildren();
  if (!dialog.open) dialog.showModal();
}

/**
 * @param {Row} row
 * @param {number} rewinds
 */
function showRow(row, rewinds) {
  const figure = element("figure");
  const title = `${whenOf(row)}, tick ${count(row.tick)}, command ${row.id}`;
  openDialog(title, element("p", "", ...sentenceOf(row)), figure);
  drawPicture(row, figure);
  const name = row.name_now ?? row.name;
  const offer = () => {
    const rewind = () => confirm(REWIND_QUESTION, "Rewind", { type: "rewind", id: row.id, rewinds }, offer);
    const ban = () => confirm(`Ban ${name}? ${BAN_EFFECT}`, "Ban", { type: "ban", name }, offer);
    byId("history-actions").replaceChildren(
      action("Rewind to before this", rewind, "primary"),
      ...(name && !row.banned ? [action(`Ban ${name}`, ban)] : []),
      action("Close", () => dialog.close()),
    );
    setText(byId("history-question"), "");
  };
  offer();
}

/**
 * @param {Row} row
 * @param {HTMLElement} figure
 */
async function drawPicture({ tick, entry }, figure) {
  drawing.abort();
  drawing = new AbortController();
  const canvas = Object.assign(element("canvas"), { role: "img", ariaLabel: "The world just before this command" });
  const caption = element("figcaption", "quiet", "Drawing the world as it was…");
  const frame = Object.assign(element("button", "frame", canvas), { type: "button", ariaLabel: "Zoom" });
  frame.ariaPressed = "false";
  frame.onclick = ({ detail, clientX, clientY }) => {
    const { left, top } = frame.getBoundingClientRect();
    // A key press has no place, and zooms in on the middle.
    canvas.style.transformOrigin = detail ? `${clientX - left}px ${clientY - top}px` : "";
    frame.ariaPressed = String(frame.ariaPressed === "false");
  };
  figure.append(frame, caption);
  try {
    /** @param {string} text */
    const onProgress = (text) => setText(caption, `${text}…`);
    const options = { entry: entry - 1, token: token(), signal: drawing.signal, onProgress };
    const { image, notes } = await pictureAt(tick, options);
    Object.assign(canvas, { width: image.width, height: image.height }).getContext("2d")?.putImageData(image, 0, 0);
    canvas.dataset.drawn = "";
    setText(caption, ["The world just before this command. Click a place to zoom in.", ...notes].join(" "));
  } catch (error) {
    frame.remove();
    setText(caption, /** @type {Error} */ (error).message);
  }
}

/**
 * @param {string} question
 * @param {string} verb
 * @param {object} request
 * @param {() => void} cancel
 */
function confirm(question, verb, request, cancel) {
  const [words, actions] = [byId("history-question"), byId("history-actions")];
  const no = action("Cancel", cancel);
  const yes = action(verb, carryOut, "danger");
  words.className = "";
  setText(words, question);
  // Cancel takes the first place, so that a double click confirms nothing.
  actions.replaceChildren(no, yes);
  no.focus();

  async function carryOut(/** @type {MouseEvent | void} */ event) {
    if (event && event.detail > 1) return;
    drawing.abort();
    yes.disabled = no.disabled = true;
    dialog.dataset.busy = "true";
    showWaiting();
    try {
      const { text } = await ask(request);
      dialog.close();
      answerWith(text);
      list(verb === "Ban" ? pages : [null]);
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      say(message, true);
      words.className = "bad";
      setText(words, message);
      actions.replaceChildren(action("Close", () => dialog.close()));
    } finally {
      delete dialog.dataset.busy;
    }
  }
}

/** The token that the analyzer was given serves here too. */
export function openHistory() {
  if (!token()) return askForToken(TOKEN_HINT);
  if (isOpen()) return panel.scrollIntoView();
  tokenInput.hidden = true;
  setOpen(true);
  answerWith("");
  send ??= link("history", { message: receive, closed, changed });
  if (state) list([null]);
}

export function setUpHistory() {
  byId("history-open").onsubmit = (event) => {
    event.preventDefault();
    if (tokenInput.value.trim()) keepToken(tokenInput.value.trim());
    tokenInput.value = "";
    openHistory();
  };
  player.oninput = match.oninput = withServer.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => list([null]), TYPING_MS);
  };
  newest.onclick = () => list([null]);
  newer.onclick = () => list(pages.slice(0, -1));
  pause.onclick = () =>
    ask({ type: "pause", paused: !state?.paused }).then(
      ({ text }) => say(text),
      ({ message }) => say(message, true),
    );
  undo.onclick = () => {
    openDialog("Undo the rewind");
    confirm(UNDO_QUESTION, "Undo the rewind", { type: "undo", rewinds: state?.rewinds ?? 0 }, () => dialog.close());
  };
  dialog.onclose = () => drawing.abort();
}
