// The API of tickwright.js. Copy this file beside a page's scripts, and editors and tsc will find it.

/**
 * Joins the game that served this page, and resolves once the runtime, the rules and the world are there.
 *
 * With no `name` here, it takes the address's `?name=`, or else shows a form, and it asks again after a refusal.
 * With a `name`, or without the overlay, it rejects with a `GameError` instead.
 */
export function join(options?: JoinOptions): Promise<Game>;

export interface JoinOptions {
  name?: string;
  /** By default, the address's `#password=`, or the one that this tab last used. */
  password?: string;
  /** Watch without playing. By default, the address's `&spectate=1`. */
  spectate?: boolean;
  /** False switches off the join form, the progress bar and the notices. */
  overlay?: boolean;
  /** Called as joining gets on, and again whenever new rules are loaded. */
  onProgress?: (progress: Progress) => void;
}

export interface Progress {
  step: "contacting" | "preparing" | "downloading" | "starting" | "compiling" | "connecting" | "world";
  /** A sentence to show. */
  text: string;
  /** How far this step has got, from 0 to 1, or null if nobody can tell. */
  share: number | null;
}

/** A game that has been joined. It reconnects, repairs its world and loads changed rules by itself. */
export interface Game {
  /** The game's name, as its server gives it. */
  readonly title: string;
  /** The number that the rules get with this page's commands; 0 for a spectator. */
  readonly player: number;
  readonly name: string;
  readonly phase: Phase;
  /** Why the game has ended, if it has and `leave` wasn't the cause. */
  readonly error: GameError | null;
  readonly status: Status;
  /** What the host sees of this page's machine and link, renewed each second. Null while that isn't known. */
  readonly health: Health | null;
  /** Whom the rules' `Players` know, lowest number first. Empty if the rules have no `Players`. */
  readonly players: readonly Player[];
  /** The settings that belong to the world, such as `seed`. */
  readonly settings: Readonly<Record<string, any>>;
  /** The last 200 lines. */
  readonly chat: readonly ChatLine[];
  /** The last 200 commands that the rules have put into words, the latest last. */
  readonly feed: readonly FeedEntry[];
  /** What the other clients show. It is kept up only while something listens for "presence". */
  readonly presences: readonly Presence[];

  /**
   * Gives null once the command is saved and shows in this page's world, or else the reason for refusing it.
   * Rejects if the game ends or loads new rules first; the command has then applied once or not at all.
   */
  send(command: Command): Promise<string | null>;
  /** Chats. A line that is written while disconnected is lost. */
  say(text: string): void;
  /** Asks the server to pause, to resume, or for a speed from 1 to 4. */
  control(action: "pause" | "resume" | "speed", argument?: string | number): Promise<{ ok: boolean; text: string }>;
  /** Shows the others a little plain data, or with null nothing. Call it at any rate. Rejects over 256 bytes. */
  setPresence(state: object | null): Promise<void>;
  /** Leaves for good. Closing or reloading the page counts only as a dropped connection. */
  leave(): Promise<void>;

  /**
   * Copies columns of a table, or all of them. Reads that start together, as in `Promise.all`, are of one tick.
   * An int64 column comes as a Float64Array, which is exact up to 2 ** 53, or with `bigint` as a BigInt64Array.
   */
  read<Name extends string>(table: string, columns?: readonly Name[], options?: ReadOptions): Promise<Columns<Name>>;
  /** Puts columns of a table, or all of them, into every frame's `tables`. Returns a function that stops it. */
  watch(table: string, columns?: readonly string[]): () => void;
  /** The rules' `picture()`, or null if they draw none. */
  picture(): Promise<ImageData | null>;
  /** The commands that a player may send, and the world's tables. */
  describe(): Promise<{ commands: CommandDescription[]; tables: TableDescription[] }>;
  /** The state of this page's replica. Hashing takes a moment in a large world, so don't call it for each frame. */
  inspect(): Promise<Inspection>;
  /** A player's name, from the rules' `Players` or else from who is connected; empty if neither knows it. */
  nameOf(player: number): string;

  /** Calls a method of the game's `page_worker` with plain data. NumPy's arrays in the result are flat typed arrays. */
  call(method: string, ...values: unknown[]): Promise<any>;
  /**
   * The same for each refresh of the display, but never before the last result has come. `values` gives the arguments,
   * and `listener` gets every result, in order. Returns a function that stops it.
   */
  callEachFrame(method: string, values: () => unknown[], listener: (result: any) => void): () => void;

  /** Calls `listener` from now on. Returns a function that stops it. */
  on<Type extends keyof GameEvents>(type: Type, listener: (value: GameEvents[Type]) => void): () => void;
  off<Type extends keyof GameEvents>(type: Type, listener: (value: GameEvents[Type]) => void): void;
}

export interface GameEvents {
  /** Time to draw: once for each refresh of the display, and never in a hidden tab. */
  frame: Frame;
  /** Something that the rules emitted. */
  event: RulesEvent;
  phase: Phase;
  /** About once a second, and when the speed or a pause changes. */
  status: Status;
  players: readonly Player[];
  chat: ChatLine;
  feed: FeedEntry;
  /** All that the others show, whenever any of it changes. */
  presence: readonly Presence[];
  /** This page's own records, merged five times a second. */
  stats: Stats;
  /** The server's records, merged five times a second. They are sent only while somebody listens. */
  serverStats: Stats;
  /** The server restarted with other rules or another world, which the page now runs. */
  rules: undefined;
}

/**
 * "stalled" means that the server has been silent for some seconds, and "updating" that new rules are being loaded.
 * The others are those of a Python client.
 */
export type Phase =
  | "preparing"
  | "connecting"
  | "downloading"
  | "catching up"
  | "live"
  | "stalled"
  | "repairing"
  | "reconnecting"
  | "updating"
  | "ended";

export interface Frame {
  readonly tick: number;
  /** From 0 to 1: how far the game is into the next tick. */
  readonly alpha: number;
  /** The time that requestAnimationFrame gave, in milliseconds. */
  readonly time: number;
  /** What is watched, all of `tick`. A column that hasn't changed is the same array as before, so don't write to it. */
  readonly tables: Readonly<Record<string, Columns>>;
  /**
   * A watched column of numbers, moved from its earlier values toward its latest by `alpha`, for smooth motion.
   * Entities are matched by id. A value that changed by more than `maxStep` a tick jumps, as across a wrapping edge.
   */
  smooth(table: string, column: string, maxStep?: number): Float64Array;
}

/**
 * Each column is a typed array, or for text an array of strings. A wide column is flat: value `k` of row `i` is at
 * `i * width + k`. Entities have a column `id`. Only the rules know which type a column has, hence `any`.
 */
export type Columns<Name extends string = string> = Record<Name, any>;

export interface ReadOptions {
  bigint?: boolean;
}

/** Plain data. Typed arrays in it travel as lists. */
export interface Command {
  type: string;
  [field: string]: unknown;
}

/** The fields of the event's dataclass, with NumPy's arrays as flat typed arrays. */
export interface RulesEvent {
  /** The name of its class. A field of the event that is itself called `type` is under `type_`. */
  type: string;
  [field: string]: any;
}

export interface Status {
  /** From 1 to 4: the speed at which the game runs when nothing pauses it. */
  speed: number;
  paused: boolean;
  pauseReasons: string[];
  /** The name of the player for whom the game has slowed down. */
  slowingFor: string | null;
  clientCount: number;
  /** Who is connected: players first, and at most 64. */
  clients: ClientStatus[];
}

/** A figure that isn't known is null. */
export interface Health {
  trouble: "machine" | "link" | "silent" | null;
  /** A clause such as "your link: 510 ms round trip"; empty without trouble. */
  cause: string;
  tickMs: number | null;
  slowestSystem: string | null;
  slowestMod: string | null;
  /** For each frame. It covers every animation frame of the page, so there is nothing to call. */
  drawMs: number | null;
  framesPerSecond: number | null;
  /** In ticks. */
  backlog: number | null;
  jitterMs: number | null;
  /** The round trip without the time that either end took to answer. */
  linkMs: number | null;
}

export interface ClientStatus {
  name: string;
  role: "player" | "spectator" | "admin";
  player: number;
  lagTicks: number;
  rttMs: number;
  joining: boolean;
}

export interface Player {
  player: number;
  name: string;
  online: boolean;
}

/** Both are other people's text: show them with `textContent`, never with `innerHTML`. */
export interface ChatLine {
  /** Empty when the server speaks. */
  name: string;
  text: string;
}

/** An accepted command in the rules' words, which follow the name. */
export interface FeedEntry {
  number: number;
  tick: number;
  player: number;
  /** Empty if it isn't known yet; `nameOf` may know it a moment later. */
  name: string;
  text: string;
  place: [number, number] | null;
}

/** The server vouches for `name` and `player`. `state` is whatever another program sent, so check it. */
export interface Presence {
  name: string;
  /** 0 for a spectator. */
  player: number;
  state: Record<string, unknown>;
}

/** A record, as in `/stats`. Durations are nanoseconds. */
export interface Stats {
  tickID: number;
  tickData: Record<string, number>;
}

export interface Inspection {
  tick: number;
  /** Of the whole world, as in `/status`. */
  hash: string;
  verifiedTicks: number;
  desyncs: number;
  repairs: number;
  reconnects: number;
  commandsAccepted: number;
  commandsRefused: number;
  /** Events that were lost because the page didn't take them in time. */
  eventsDropped: number;
}

export interface CommandDescription {
  type: string;
  /** The docstring of its dataclass, or empty. */
  help: string;
  fields: FieldDescription[];
}

export interface FieldDescription extends ValueDescription {
  name: string;
  required: boolean;
  default?: unknown;
}

export interface ValueDescription {
  /** "json" is anything else, such as a mapping or a nested dataclass. */
  kind: "integer" | "number" | "boolean" | "text" | "choice" | "list" | "json";
  nullable?: boolean;
  choices?: (string | number)[];
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  /** What a list holds. */
  items?: ValueDescription;
}

export interface TableDescription {
  name: string;
  rows: number;
  entities: boolean;
  /** `type` is as the rules declare it, such as "int32" or "text". `width` is 0 for one value a row. */
  columns: { name: string; type: string; width: number }[];
}

/** Its `message` is a sentence for the player. */
export class GameError extends Error {
  constructor(code: ErrorCode, message: string);
  readonly code: ErrorCode;
}

export type ErrorCode =
  | "old-browser"
  | "unreachable"
  | "runtime-failed"
  | "rules-failed"
  | "password-needed"
  | "wrong-password"
  | "bad-name"
  | "name-taken"
  | "full"
  | "banned"
  | "replaced"
  | "too-slow"
  | "bad-request"
  | "page-worker-failed"
  | "busy"
  | "ended";
