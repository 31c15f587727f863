// What map_frames.py sends. Places are in tiles unless they say otherwise.

export type Colour = readonly number[];
export type Point = [x: number, y: number];
export type Box = [left: number, top: number, width: number, height: number];

/** What the page looks at, with a margin. `tilePixels` is in CSS pixels. */
export interface View {
  region: Box;
  tilePixels: number;
}

/** A part that is missing is as it was before. */
export interface MapFrame extends Partial<Moving> {
  /** Forget all that came before. */
  start?: Start;
  season?: Season;
  drawings?: Drawings;
  bands?: Band[];
}

export interface Moving {
  /** Without keys, colonists are dots. */
  crowd: Placed | Omit<Placed, "keys">;
  heaps: Placed;
  smoke: Placed;
  lamps: Placed;
  badges: Placed;
  bars: [x: number, y: number, width: number, share: number][];
  light: Colour;
  /** The rows of `snowflakes` in scene/sky.py. */
  snow: Float32Array;
  markers: Markers | null;
}

type ColourName =
  | "dot" | "snow" | "bar" | "track" | "dark" | "light" | "accent" | "good" | "bad" | "cool" | "fits" | "redTint";

export interface Start {
  size: number;
  smallestDetail: number;
  /** By a key's top byte. See scene/sprites.py. */
  sizings: { smallest: number; extra: number; largest: number }[];
  colours: Record<ColourName, Colour>;
  icons: Record<string, string>;
  kindIcons: Record<string, string>;
  kindKeys: Record<string, number>;
}

export interface Season {
  /** `ground_ramps` in art/ground.py. */
  ramps: Uint8Array;
  /** `overview_colours` in scene/overview.py. */
  colours: Uint8Array;
  /** Those that differ from the last season's. */
  drawings: Drawings;
}

/** Each is a sprite's key, and the JSON of its Drawing. */
export type Drawings = [number, string][];

export interface Band {
  top: number;
  layers: Placed[];
  /** For each tile, its number in the season's colours. */
  colours: Uint16Array;
  /** For each tile, the four levels of `ground_levels` in art/ground.py. */
  ground?: Uint8Array;
}

export interface Placed {
  keys: Int32Array;
  x: Float32Array;
  y: Float32Array;
}

/** As in art/canvas.py. */
export interface Drawing {
  shapes: Shape[];
  bounds: Box;
  unit: number;
  origin: Point;
  opacity: number;
  glow: Colour[];
  inset: Drawing | null;
}

export type Shape = { colour: Colour } & (
  | { type: "Rectangle"; box: Box; radius: number }
  | { type: "Oval"; box: Box }
  | { type: "Polygon"; points: Point[] }
  | { type: "Stroke"; points: Point[]; width: number }
);

/** As in presentation/interface.py, with the feet of the selected colonist. */
export interface Markers {
  spots: Box[];
  building: Box | null;
  reach: Box | null;
  feet: Point | null;
  path: Point[];
  commands: CommandMark[];
  unconfirmed: Box | null;
  ghost: Ghost | null;
  pings: Ping[];
  cursors: Cursor[];
}

export interface CommandMark {
  area: Box;
  state: "pending" | "accepted" | "refused";
  note: { text: string; tone: string } | null;
  kind: string;
  sites: Point[];
  faded: number;
}

export interface Ghost {
  command: { kind?: string };
  area: Box;
  refusal: string | null;
  sites: { corner: Point; fits: boolean }[];
  reach: Box | null;
  door: Point | null;
}

export interface Cursor {
  name: string;
  colour: Colour;
  spot: Point;
  tool: string;
}

export interface Ping {
  name: string;
  colour: Colour;
  spot: Point;
  seconds: number;
}
