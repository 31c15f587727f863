// What lies over the map: progress bars, the selection, ghosts, pending commands, and others' cursors and pings.

/** @import { Camera } from "./camera.js" */
/** @import { Box, Colour, CommandMark, Ghost, Markers, Ping, Point } from "./frames.js" */
/** @import { Labels } from "./labels.js" */
/** @import { Sprite } from "./shapes.js" */
/** @import { World } from "./world.js" */
import { css } from "./shapes.js";

/** Around a ping's arrow, with the name above it. */
const ARROW_BOX = [-40, -50, 80, 76];
const ARROW_STEP_PIXELS = 4;
/** @type {Point[]} */
const CURSOR = [[0, 0], [0, 17], [4.5, 13], [12, 12]];

export class MarkerLayer {
  /** @type {{box: DOMRect, spot: Point}[]} The arrows toward pings that are out of sight, as last drawn. */
  #arrows = [];
  #context;
  #camera;
  #labels;
  #world;
  #colours;
  #panels;
  /** @type {WeakMap<Sprite, Map<Colour, OffscreenCanvas>>} */
  #tinted = new WeakMap();

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Labels} labels
   * @param {Camera} camera
   * @param {World} world
   * @param {() => DOMRect[]} panels
   */
  constructor(canvas, labels, camera, world, panels) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#labels = labels;
    this.#camera = camera;
    this.#world = world;
    this.#colours = world.start.colours;
    this.#panels = panels;
  }

  /** @param {Point} position */
  pingAt(position) {
    return this.#arrows.find(({ box }) => overlap(box, new DOMRect(...position)))?.spot;
  }

  /** @param {number} time */
  draw(time) {
    const [context, { ratio, width, height }, { bars, markers }] = [this.#context, this.#camera, this.#world.moving];
    this.#arrows = [];
    // An empty canvas would still be blended over the whole map.
    const isShown = (/** @type {unknown} */ part) => (Array.isArray(part) ? part.length > 0 : part !== null);
    context.canvas.hidden = ![bars, ...Object.values(markers ?? {})].some(isShown);
    if (!context.canvas.hidden) {
      context.setTransform(ratio, 0, 0, ratio, 0, 0);
      context.clearRect(0, 0, width + 1, height + 1);
      context.lineJoin = "round";
      for (const bar of bars) this.#drawBar(...bar);
      if (markers) this.#drawMarkers(markers, time);
    }
    this.#labels.hideUnused();
  }

  /**
   * @param {Markers} markers
   * @param {number} time
   */
  #drawMarkers({ spots, building, reach, feet, path, commands, unconfirmed, ghost, pings, cursors }, time) {
    const { good, accent, light, bad } = this.#colours;
    for (const spot of spots) this.#outline(spot, good, 0.25);
    if (building) this.#outline(building, accent, 0, 3);
    if (reach) this.#outline(reach, light, 0.06);
    if (feet) this.#drawColonist(feet, path, time);
    for (const mark of commands) this.#drawCommand(mark);
    if (unconfirmed) this.#outline(unconfirmed, bad, 0.25);
    if (ghost) this.#drawGhost(ghost);
    const [panels, { largeness }] = [pings.length ? this.#panels() : [], this.#camera];
    for (const ping of pings) this.#drawPing(ping, panels);
    for (const { name, colour, spot, tool } of cursors) {
      const [x, y] = this.#camera.toScreen(...spot);
      if (x < 0 || y < 0 || x > this.#camera.width || y > this.#camera.height) continue;
      this.#sign([x, y], CURSOR, colour);
      this.#labels.show("cursor", name, [x + 12 * largeness, y + 16 * largeness], colour, tool);
    }
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} tiles
   * @param {number} share
   */
  #drawBar(x, y, tiles, share) {
    const [context, { bar, track }] = [this.#context, this.#colours];
    const [[left, top], { tilePixels, largeness }] = [this.#camera.toScreen(x, y), this.#camera];
    const [rim, width] = [2 * largeness, tiles * tilePixels];
    context.beginPath();
    context.roundRect(left + rim, top - 2 * rim, width - 2 * rim, 3.5 * rim, 1.5 * rim);
    context.fillStyle = css(track);
    context.fill();
    context.fillStyle = css(bar);
    context.fillRect(left + 2 * rim, top - rim, (width - 4 * rim) * share, 1.5 * rim);
  }

  /**
   * @param {Point} feet
   * @param {Point[]} path
   * @param {number} time
   */
  #drawColonist(feet, path, time) {
    const camera = this.#camera;
    path.forEach(([across, down], step) => {
      const radius = Math.max(camera.tilePixels / (step === path.length - 1 ? 5 : 10), 1.5);
      this.#context.beginPath();
      this.#context.arc(...camera.toScreen(across + 0.5, down + 0.7), radius, 0, 2 * Math.PI);
      this.#fillWithRim(this.#colours.light);
    });
    const [x, y] = camera.toScreen(...feet);
    const tip = y - camera.tilePixels - 6 - 3 * Math.abs(((time / 500) % 2) - 1);
    this.#sign([x, tip], [[0, 0], [-7, -11], [7, -11]], this.#colours.accent);
  }

  /** @param {CommandMark} mark */
  #drawCommand({ area, state, faded, kind, sites, note }) {
    const { good, bad, cool } = this.#colours;
    if (state === "accepted") this.#outline(area, good, 0.43 * (1 - faded), 7 * faded);
    else this.#outline(area, state === "refused" ? bad : cool, 0.2);
    for (const site of sites) this.#drawSite(kind, site, cool);
    if (!note) return;
    const [x, y] = this.#camera.toScreen(area[0] + area[2] / 2, area[1]);
    this.#labels.show("note", note.text, [x, y - 8], note.tone === "warning" ? bad : cool);
  }

  /** @param {Ghost} ghost */
  #drawGhost({ command, area, refusal, sites, reach, door }) {
    const { light, bad, accent, fits, redTint } = this.#colours;
    if (reach) this.#outline(reach, light, 0.06);
    this.#outline(area, refusal ? bad : sites.length ? fits : accent, sites.length < 2 ? 0.24 : 0);
    for (const site of sites) this.#drawSite(command.kind ?? "", site.corner, site.fits ? null : redTint);
    if (!door) return;
    const [x, y] = [door[0] + 0.5, door[1] + 1.15];
    const arrow = [[x, y], [x - 0.25, y + 0.35], [x + 0.25, y + 0.35]];
    this.#polygon(arrow.map(([across, down]) => this.#camera.toScreen(across, down)), light);
  }

  /**
   * One that is out of view or behind a panel is an arrow that points to it.
   *
   * @param {Ping} ping
   * @param {DOMRect[]} panels
   */
  #drawPing({ name, colour, spot, seconds }, panels) {
    const [context, { width, height, largeness }] = [this.#context, this.#camera];
    const target = this.#camera.toScreen(...spot);
    if (!isInSight(new DOMRect(...target), this.#camera, panels)) {
      const [x, y] = this.#placeForArrow(target, panels);
      const turn = Math.atan2(target[1] - height / 2, target[0] - width / 2);
      const corners = [[0, 18 + 3 * Math.sin(seconds * 8)], [2.4, 14], [Math.PI, 4], [-2.4, 14]];
      this.#sign([x, y], corners.map(([by, far]) => [far * Math.cos(turn + by), far * Math.sin(turn + by)]), colour);
      this.#labels.show("ping", name, [x, y - 24 * largeness], colour);
      this.#arrows.push({ box: this.#boxOfArrow([x, y]), spot });
      return;
    }
    for (const age of [seconds % 1, (seconds + 0.5) % 1]) {
      context.beginPath();
      context.arc(...target, (8 + 36 * age) * largeness, 0, 2 * Math.PI);
      this.#strokeWithRim(colour, 3, 1 - age);
    }
    context.beginPath();
    context.arc(...target, 5 * largeness, 0, 2 * Math.PI);
    this.#fillWithRim(colour);
    this.#labels.show("ping", name, [target[0], target[1] - 14 * largeness], colour);
  }

  /**
   * As far from the middle of the screen toward the target as is still in sight.
   *
   * @param {Point} target
   * @param {DOMRect[]} panels
   * @returns {Point}
   */
  #placeForArrow([x, y], panels) {
    const { width, height } = this.#camera;
    const [across, down] = [x - width / 2, y - height / 2];
    const steps = Math.hypot(across, down) / ARROW_STEP_PIXELS;
    /** @type {(step: number) => Point} */
    const after = (step) => [width / 2 + (across * step) / (steps || 1), height / 2 + (down * step) / (steps || 1)];
    let step = 0;
    while (step < steps && isInSight(this.#boxOfArrow(after(step + 1)), this.#camera, panels)) step++;
    return after(step);
  }

  /** @param {Point} position */
  #boxOfArrow([x, y]) {
    const [left, top, width, height] = ARROW_BOX.map((length) => length * this.#camera.largeness);
    return new DOMRect(x + left, y + top, width, height);
  }

  /**
   * @param {string} kind
   * @param {Point} corner
   * @param {Colour | null} tint
   */
  #drawSite(kind, corner, tint) {
    const [context, camera, { start, sprites }] = [this.#context, this.#camera, this.#world];
    const sprite = camera.tilePixels >= start.smallestDetail && sprites?.make(start.kindKeys[kind]);
    if (!sprite) return;
    const [[x, y], stretch] = [camera.toScreen(...corner), camera.tilePixels / sprite.tilePixels];
    const [left, top] = [x + sprite.left * stretch, y + sprite.top * stretch];
    context.globalAlpha = 0.85;
    context.drawImage(this.#tint(sprite, tint), left, top, sprite.width * stretch, sprite.height * stretch);
    context.globalAlpha = 1;
  }

  /**
   * @param {Sprite} sprite
   * @param {Colour | null} tint
   */
  #tint(sprite, tint) {
    if (!tint) return sprite.image;
    const known = this.#tinted.get(sprite) ?? new Map();
    if (!known.has(tint)) {
      const canvas = new OffscreenCanvas(sprite.width, sprite.height);
      const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
      context.fillStyle = css(tint);
      context.fillRect(0, 0, sprite.width, sprite.height);
      for (const operation of /** @type {const} */ (["multiply", "destination-in"])) {
        context.globalCompositeOperation = operation;
        context.drawImage(sprite.image, 0, 0);
      }
      this.#tinted.set(sprite, known.set(tint, canvas));
    }
    return known.get(tint);
  }

  /**
   * @param {Box} tiles
   * @param {Colour} colour
   * @param {number} wash How strongly the inside is coloured, up to 1.
   * @param {number} grown
   */
  #outline([x, y, width, height], colour, wash, grown = 0) {
    const [context, [left, top], { tilePixels }] = [this.#context, this.#camera.toScreen(x, y), this.#camera];
    context.beginPath();
    context.roundRect(left - grown, top - grown, width * tilePixels + 2 * grown, height * tilePixels + 2 * grown, 4);
    context.fillStyle = css(colour, wash);
    if (wash) context.fill();
    this.#strokeWithRim(colour, 2, 1);
  }

  /**
   * A polygon that keeps its size at any zoom.
   *
   * @param {Point} position
   * @param {number[][]} offsets
   * @param {Colour} colour
   */
  #sign([x, y], offsets, colour) {
    const { largeness } = this.#camera;
    this.#polygon(offsets.map(([across, down]) => [x + across * largeness, y + down * largeness]), colour);
  }

  /**
   * @param {Point[]} corners
   * @param {Colour} colour
   */
  #polygon(corners, colour) {
    this.#context.beginPath();
    for (const corner of corners) this.#context.lineTo(...corner);
    this.#context.closePath();
    this.#fillWithRim(colour);
  }

  /** @param {Colour} colour */
  #fillWithRim(colour) {
    const lineWidth = 3 * this.#camera.largeness;
    Object.assign(this.#context, { strokeStyle: css(this.#colours.dark), lineWidth, fillStyle: css(colour) });
    this.#context.stroke();
    this.#context.fill();
  }

  /**
   * The dark rim is for snow, on which no light colour shows.
   *
   * @param {Colour} colour
   * @param {number} pixels
   * @param {number} opacity
   */
  #strokeWithRim(colour, pixels, opacity) {
    const [lineWidth, rimWidth] = [pixels, pixels + 2].map((width) => width * this.#camera.largeness);
    Object.assign(this.#context, { strokeStyle: css(this.#colours.dark, 0.7 * opacity), lineWidth: rimWidth }).stroke();
    Object.assign(this.#context, { strokeStyle: css(colour, opacity), lineWidth }).stroke();
  }
}

/**
 * @param {DOMRect} box
 * @param {{width: number, height: number}} screen
 * @param {DOMRect[]} panels
 */
function isInSight(box, { width, height }, panels) {
  const isOnScreen = box.left >= 0 && box.top >= 0 && box.right <= width && box.bottom <= height;
  return isOnScreen && !panels.some((panel) => overlap(box, panel));
}

/**
 * @param {DOMRect} one
 * @param {DOMRect} other
 */
function overlap(one, other) {
  return one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
}
