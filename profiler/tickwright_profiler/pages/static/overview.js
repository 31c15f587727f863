// @ts-nocheck
// What the server tells every viewer: the verdict, the players and the map.
import { byId, element, setText, showList } from "./dom.js";
import { count } from "./format.js";
import { showSlowTicks } from "./slow_ticks.js";

const NOTICEABLE_LAG_SECONDS = 0.5;
const NOTICEABLE_LAG_TICKS = 2;

export function showOverview(overview) {
  const { verdict, speed } = overview;
  setText(byId("game"), overview.simulation);
  showList(byId("mods"), overview.mods, String, (name) => element("span", "mod", name));
  setText(byId("clock"), `tick ${count(overview.tick)} · ${speed ? `speed ${speed}` : "paused"}`);
  setText(byId("verdict"), overview.profiler_enabled ? verdict.text : "This server has profiler_enabled off.");
  byId("verdict").className = overview.profiler_enabled ? verdict.trouble : "";
  showPlayers(overview);
  showSlowTicks(overview);
}

function showPlayers({ clients, client_count: total, ticks_per_second: rate }) {
  const noticeableTicks = Math.max(NOTICEABLE_LAG_SECONDS * rate, NOTICEABLE_LAG_TICKS);
  setText(byId("client-count"), total);
  showList(
    byId("players").tBodies[0],
    clients,
    (client) => client.name,
    ({ name }) => element("tr", "", element("td", "name", name), element("td"), element("td")),
    (row, client) => {
      const [name, lag, ping] = row.cells;
      name.title = `${client.name}, ${client.role}`;
      name.classList.toggle("quiet", client.role !== "player");
      setText(lag, client.joining ? "joining" : `${count(client.lag_ticks)} ticks`);
      lag.classList.toggle("bad", client.lag_ticks > noticeableTicks);
      setText(ping, `${count(client.rtt_ms)} ms`);
    },
  );
}

export function showPicture({ width, height, rgb }) {
  const bytes = atob(rgb);
  const image = new ImageData(width, height);
  image.data.fill(255);
  for (let index = 0; index < bytes.length; index++) {
    image.data[index + Math.floor(index / 3)] = bytes.charCodeAt(index);
  }
  Object.assign(byId("map"), { width, height }).getContext("2d").putImageData(image, 0, 0);
  byId("map-card").hidden = false;
}
