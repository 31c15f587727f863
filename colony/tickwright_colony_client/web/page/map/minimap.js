// The whole map in a small square, with the camera's view and the other players on it.

/** @import { Camera } from "./camera.js" */
/** @import { Colour } from "./frames.js" */
/** @import { World } from "./world.js" */
import { css } from "./shapes.js";

const REPAINT_MS = 1000;

export class Minimap {
  #context;
  #camera;
  #picture = new OffscreenCanvas(1, 1);
  #pictureVersion = 0;
  #repaintAt = 0;
  #side = 0;
  #shown = "";

  /**
   * @param {HTMLCanvasElement} canvas Its style must give it a square size.
   * @param {Camera} camera
   */
  constructor(canvas, camera) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#camera = camera;
    new ResizeObserver(([entry]) => (this.#side = entry.contentRect.width)).observe(canvas);
    canvas.addEventListener("contextrestored", () => (this.#shown = ""));
  }

  /**
   * @param {{clientX: number, clientY: number}} event
   * @returns {[number, number]} The place on the map that a pointer is over.
   */
  toMap({ clientX, clientY }) {
    const { left, top, width, height } = this.#context.canvas.getBoundingClientRect();
    return [((clientX - left) / width) * this.#camera.mapTiles, ((clientY - top) / height) * this.#camera.mapTiles];
  }

  /**
   * @param {World} world
   * @param {number} time
   */
  draw({ land, moving, start }, time) {
    const [context, { ratio, view, largeness }] = [this.#context, this.#camera];
    const [pixels, { cursors = [], pings = [] }] = [Math.round(this.#side * ratio), moving.markers ?? {}];
    if (!pixels) return;
    const isOutdated = this.#pictureVersion !== land.overviewChanges.version && time >= this.#repaintAt;
    if (isOutdated || this.#picture.width !== pixels) {
      [this.#pictureVersion, this.#repaintAt] = [land.overviewChanges.version, time + REPAINT_MS];
      this.#picture = new OffscreenCanvas(pixels, pixels);
      const small = this.#picture.getContext("2d", { willReadFrequently: true });
      if (small) small.imageSmoothingQuality = "medium";
      small?.drawImage(land.overviewCanvas(), 0, 0, pixels, pixels);
    }
    const shown = JSON.stringify([this.#pictureVersion, pixels, view, cursors, pings]);
    if (shown === this.#shown) return;
    this.#shown = shown;

    if (context.canvas.width !== pixels) context.canvas.width = pixels;
    if (context.canvas.height !== pixels) context.canvas.height = pixels;
    context.drawImage(this.#picture, 0, 0);
    const scale = pixels / land.size;
    const unit = ratio * largeness;
    /** @param {Colour} colour */
    const stroke = (colour) => {
      Object.assign(context, { strokeStyle: css(start.colours.dark), lineWidth: 3 * unit }).stroke();
      Object.assign(context, { strokeStyle: css(colour), lineWidth: 1.4 * unit }).stroke();
    };
    /** @type {(spot: number[], radius: number) => void} */
    const circle = ([x, y], radius) => {
      context.beginPath();
      context.arc(x * scale, y * scale, radius * unit, 0, 2 * Math.PI);
    };
    context.beginPath();
    context.rect(view[0] * scale, view[1] * scale, view[2] * scale, view[3] * scale);
    stroke(start.colours.light);
    for (const { spot, colour, seconds } of pings) {
      circle(spot, 3 + 10 * (seconds % 1));
      stroke(colour);
    }
    for (const { spot, colour } of cursors) {
      circle(spot, 2.5);
      stroke(colour);
      Object.assign(context, { fillStyle: css(colour) }).fill();
    }
  }
}
