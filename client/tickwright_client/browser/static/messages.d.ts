// What the page's side of tickwright.js exchanges with the server and with its worker. None of it is for pages.

import type * as api from "./tickwright.js";

export interface Download {
  url: string;
  bytes: number;
}

interface Prepared {
  state: "ready" | "preparing" | "failed";
  problem: string | null;
}

/** `_tickwright/game.json` */
export interface GameInfo {
  title: string;
  needsPassword: boolean;
  runtime: Prepared & { base: string; files: Record<string, number> };
  engine: Download;
}

/** `_tickwright/rules.json` */
export interface RulesInfo extends Prepared {
  world: string;
  rules: Download;
  kernels: Download | null;
}

/** What a player types, or has in the link. */
export interface Entry {
  name: string;
  password: string;
  spectate: boolean;
}

export interface Identity extends Entry {
  token: string;
}

export interface PlainError {
  code: api.ErrorCode;
  message: string;
}

/** Only what has changed since the last news. */
export interface News {
  phase?: api.Phase;
  progress?: number;
  player?: number;
  name?: string;
  epoch?: string;
  status?: api.Status;
  health?: api.Health | null;
  settings?: Record<string, unknown>;
  players?: api.Player[];
  chat?: api.ChatLine[];
  feed?: api.FeedEntry[];
  presences?: api.Presence[];
  events?: api.RulesEvent[];
  stats?: api.Stats;
  serverStats?: api.Stats;
  end?: { error: PlainError | null; wasAway: boolean };
}

/** By table, the columns, or null for all of them. */
export type Watched = Record<string, string[] | null>;

/** A column is null if it hasn't changed. */
export interface FrameReply {
  tick: number;
  alpha: number;
  tables: Record<string, api.Columns>;
  /** Which of the tables hold entities. */
  entities: string[];
}

/** The methods of `Session` in session.py. */
export interface Requests {
  connect(identity: Identity, isHidden: boolean, waitsForServer: boolean): News;
  progress(): { phase: api.Phase; progress: number };
  news(): News;
  listen_for(kinds: string[]): null;
  set_hidden(isHidden: boolean): null;
  note_drawing(seconds: number, frames: number): null;
  send(command: api.Command): string | null;
  say(text: string): null;
  control(action: string, argument: string | number): { ok: boolean; text: string };
  set_presence(state: object | null): null;
  call(method: string, values: unknown[]): any;
  leave(): null;
  frame(watched: Watched): FrameReply;
  read(table: string, columns: readonly string[] | null, bigint: boolean): api.Columns;
  picture(): { width: number; height: number; pixels: Uint8Array<ArrayBuffer> } | null;
  describe(): { commands: api.CommandDescription[]; tables: api.TableDescription[] };
  inspect(): api.Inspection;
}

/** The steps of starting, which worker.js carries out itself. */
export type Step = "startPython" | "installPackages" | "loadRules";

export type Files = Record<string, Uint8Array<ArrayBuffer>>;
