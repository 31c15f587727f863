// What worker.py sends. Rows, buttons and panels are as in presentation/content.py.

import type { Colour, MapFrame, Point } from "../map/frames.js";

export interface WorkerFrame {
  /** From a worker that has just started. `keys` has the action for each `KeyboardEvent.code`. */
  start?: { home: Point | null; keys: Record<string, string>; maxChatLength: number };
  /** Those that have changed. */
  parts: Partial<Parts>;
  map: MapFrame;
}

export interface Parts {
  top: { people: Counter[]; stocks: Counter[]; calendar: Calendar; shareOfYear: number };
  speeds: Button[];
  menu: MenuItem[];
  /** The name of the tool in hand, or empty, and how to use it. */
  hand: { name: string; use: string };
  hint: { panel: Panel; kind: string };
  alerts: { row: Text; tip: Row[]; tile: Point | null }[];
  absence: Panel;
  /** If no tab is `open`, the panel is the inspector. */
  side: { tabs: Button[]; open: string; panel: Panel; work: { row: Columns; buttons: Button[] }[] };
  mods: { mod: string; fold: Button; panel: Panel }[];
  news: Text[];
  banner: Row[];
  card: { part: "question" | "ending"; panel: Panel };
  stats: Row[][];
  /** About what is under the pointer on the map. */
  tip: Text[];
  isFollowing: boolean;
  memory: string;
}

export interface Counter {
  icon: string;
  text: string;
  tone: string;
  tip: Text[];
}

export interface Calendar {
  icon: string;
  season: string;
  day: string;
  season_share: number;
  tip: Text[];
}

export interface MenuItem {
  entry: { name: string; label: string; short_label: string; costs: Cost[] };
  tip: Row[];
  isDragged: boolean;
}

export interface Cost {
  good: string;
  amount: number;
  is_lacking: boolean;
  icon: string;
}

export interface Panel {
  rows: Row[];
  buttons: Button[];
}

export interface Button {
  name: string;
  label: string;
  tip?: string;
  is_selected?: boolean;
  /** Why it is disabled, if it is. */
  refusal?: string;
  icon?: string;
}

export type Row = Text | Columns | Meter | Graph | { type: "Gap"; size: string };

export interface Text {
  type: "Text";
  text: string;
  font: string;
  tone: string;
  icon?: string;
  dot?: Colour | null;
  place?: Point | null;
}

export interface Columns {
  type: "Columns";
  label: string;
  values: string[];
  font: string;
  tone: string;
  label_tone: string;
  dot: Colour | null;
  place: Point | null;
}

export interface Meter {
  type: "Meter";
  label: string;
  share: number;
  value: string;
  tone: string;
  icon: string;
}

export interface Graph {
  type: "Graph";
  values: number[];
  slots: number;
  label: string;
  peak_label: string;
  tone: string;
}
