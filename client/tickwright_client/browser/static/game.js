// The object that a page plays with. tickwright.d.ts describes its members.

/** @import { Engine } from "./engine.js" */
/** @import { WorkerLink } from "./link.js" */
/** @import { Identity, News } from "./messages.js" */
/** @import * as api from "./tickwright.js" */
import { Connection } from "./connection.js";
import { onDrawing } from "./drawing.js";
import { GameError } from "./errors.js";
import { FrameLoop } from "./frames.js";
import { forgetEntry } from "./identity.js";

const KEPT_LINES = 200;
/** @type {(keyof api.GameEvents)[]} */
const EVENT_TYPES = [
  "frame", "event", "phase", "status", "players", "chat", "feed", "presence", "stats", "serverStats", "rules",
];

/** @implements {api.Game} */
export class Game {
  player = 0;
  name = "";
  /** @type {api.Phase} */
  phase = "connecting";
  /** @type {api.GameError | null} */
  error = null;
  /** @type {api.Status} The first news brings it. */
  status = /** @type {any} */ (null);
  /** @type {api.Health | null} */
  health = null;
  /** @type {api.Player[]} */
  players = [];
  /** @type {Record<string, any>} */
  settings = {};
  /** @type {api.ChatLine[]} */
  chat = [];
  /** @type {api.FeedEntry[]} */
  feed = [];
  /** @type {api.Presence[]} */
  presences = [];

  /** @type {Map<string, Set<(value: any) => void>>} */
  #listeners = new Map(EVENT_TYPES.map((type) => [type, new Set()]));
  #connection;
  #frames;
  /** @type {object | null} Kept for the next client. */
  #presence = null;

  /**
   * @param {Engine} engine Whose client has just joined.
   * @param {Identity} identity
   * @param {News} firstNews
   * @param {(progress: api.Progress) => void} onProgress
   */
  constructor(engine, identity, firstNews, onProgress) {
    this.#frames = new FrameLoop(engine.link, (frame) => this.#emit("frame", frame));
    const stopTiming = onDrawing((seconds, frames) => {
      this.#link.request("note_drawing", seconds, frames).catch(() => {});
    });
    this.#connection = new Connection(engine, identity, firstNews, {
      onProgress,
      onNews: (news) => this.#takeNews(news),
      onNewClient: (news, hasNewRules) => {
        this.#frames.follow(this.#link);
        this.#tellListened();
        if (this.#presence) this.setPresence(this.#presence).catch(() => {});
        this.#takeNews({ players: [], health: null, ...news });
        if (hasNewRules) this.#emit("rules", undefined);
      },
      onEnd: (error) => {
        this.error = error;
        stopTiming();
        this.#takeNews({ phase: "ended", health: null });
      },
    });
    this.#takeNews(firstNews);
  }

  get title() {
    return this.#connection.engine.game.title;
  }

  get #link() {
    return this.#connection.engine.link;
  }

  /** @param {api.Command} command */
  async send(command) {
    if (this.error) throw this.error;
    if (this.#connection.isRejoining) return "The page is joining the game again, so the command wasn't sent.";
    return this.#link.request("send", command);
  }

  /** @param {string} text */
  say(text) {
    this.#link.request("say", String(text).replace(/\p{Surrogate}/gu, "\ufffd")).catch(() => {});
  }

  /**
   * @param {string} action
   * @param {string | number} argument
   */
  control(action, argument = "") {
    return this.#link.request("control", action, argument);
  }

  /** @param {object | null} state */
  async setPresence(state) {
    await this.#query((link) => link.request("set_presence", state));
    this.#presence = state;
  }

  /** @type {api.Game["call"]} */
  call(method, ...values) {
    return this.#link.request("call", method, values);
  }

  /** @type {api.Game["callEachFrame"]} */
  callEachFrame(method, values, listener) {
    return this.#frames.callEachFrame({ method, values, listener });
  }

  leave() {
    forgetEntry();
    return this.#connection.leave();
  }

  /**
   * @param {string} table
   * @param {readonly string[]} [columns]
   * @param {api.ReadOptions} [options]
   */
  async read(table, columns, options) {
    requireList(columns);
    return this.#query((link) => link.request("read", table, columns ?? null, options?.bigint ?? false));
  }

  /**
   * @param {string} table
   * @param {readonly string[]} [columns]
   */
  watch(table, columns) {
    requireList(columns);
    return this.#frames.watch(table, columns);
  }

  async picture() {
    const picture = await this.#query((link) => link.request("picture"));
    return picture && new ImageData(new Uint8ClampedArray(picture.pixels.buffer), picture.width, picture.height);
  }

  describe() {
    return this.#query((link) => link.request("describe"));
  }

  inspect() {
    return this.#query((link) => link.request("inspect"));
  }

  /** @param {number} player */
  nameOf(player) {
    const known = player ? [...this.players, ...this.status.clients] : [];
    return known.find((each) => each.player === player)?.name ?? "";
  }

  /** @type {api.Game["on"]} */
  on(type, listener) {
    this.#listenersOf(type).add(listener);
    this.#tellListened();
    return () => this.off(type, listener);
  }

  /** @type {api.Game["off"]} */
  off(type, listener) {
    this.#listenersOf(type).delete(listener);
    this.#tellListened();
  }

  /**
   * A question that was open when new rules took over goes to the new worker.
   *
   * @template Answer
   * @param {(link: WorkerLink) => Promise<Answer>} ask
   */
  #query(ask) {
    const link = this.#link;
    return ask(link).catch((error) => (link === this.#link ? Promise.reject(error) : ask(this.#link)));
  }

  /** @param {string} type */
  #listenersOf(type) {
    const listeners = this.#listeners.get(type);
    if (!listeners) throw new TypeError(`A game has no event "${type}"; it has ${EVENT_TYPES.join(", ")}.`);
    return listeners;
  }

  #tellListened() {
    const types = EVENT_TYPES.filter((type) => this.#listenersOf(type).size);
    this.#frames.setDrawing(types.includes("frame"));
    this.#link.request("listen_for", types).catch(() => {});
  }

  /**
   * @template {keyof api.GameEvents} Type
   * @param {Type} type
   * @param {api.GameEvents[Type]} value
   */
  #emit(type, value) {
    for (const listener of [...this.#listenersOf(type)]) {
      try {
        listener(value);
      } catch (error) {
        reportError(error);
      }
    }
  }

  /** @param {News} news */
  #takeNews(news) {
    const phaseBefore = this.phase;
    this.phase = news.phase ?? this.phase;
    this.player = news.player ?? this.player;
    this.name = news.name ?? this.name;
    this.status = news.status ?? this.status;
    if (news.health !== undefined) this.health = news.health;
    this.players = news.players ?? this.players;
    this.settings = news.settings ?? this.settings;
    if (news.chat) this.chat = [...this.chat, ...news.chat].slice(-KEPT_LINES);
    if (news.feed) this.feed = [...this.feed, ...news.feed].slice(-KEPT_LINES);
    this.presences = news.presences ?? this.presences;

    if (this.phase !== phaseBefore) this.#emit("phase", this.phase);
    if (news.status) this.#emit("status", news.status);
    if (news.players) this.#emit("players", news.players);
    for (const line of news.chat ?? []) this.#emit("chat", line);
    for (const entry of news.feed ?? []) this.#emit("feed", entry);
    if (news.presences) this.#emit("presence", news.presences);
    for (const event of news.events ?? []) this.#emit("event", event);
    if (news.stats) this.#emit("stats", news.stats);
    if (news.serverStats) this.#emit("serverStats", news.serverStats);
  }
}

/** @param {unknown} columns A string would be taken for a list of its letters. */
function requireList(columns) {
  if (typeof columns !== "string") return;
  throw new GameError("bad-request", `The columns must be a list, such as ["${columns}"].`);
}
