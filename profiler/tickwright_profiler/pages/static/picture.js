// The card with the rules' picture of their world.
import { byId } from "./dom.js";
import { onRestart } from "./link.js";

onRestart(() => (byId("map-card").hidden = true));

/** @typedef {{ width: number, height: number, rgb: string }} Picture */

/** @param {Picture} picture */
export function imageOf({ width, height, rgb }) {
  const bytes = atob(rgb);
  const image = new ImageData(width, height);
  image.data.fill(255);
  for (let index = 0; index < bytes.length; index++) {
    image.data[index + Math.floor(index / 3)] = bytes.charCodeAt(index);
  }
  return image;
}

/** @param {Picture} picture */
export function showPicture(picture) {
  const { width, height } = picture;
  const [card, canvas] = [byId("map-card"), byId("map", HTMLCanvasElement)];
  Object.assign(canvas, { width, height }).getContext("2d")?.putImageData(imageOf(picture), 0, 0);
  card.style.setProperty("--aspect", String(width / height));
  card.hidden = false;
  // Smoothing blurs a picture that is enlarged, and only it keeps the thin lines of one that is reduced.
  const scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height) * devicePixelRatio;
  canvas.style.imageRendering = scale > 1 ? "pixelated" : "auto";
}
