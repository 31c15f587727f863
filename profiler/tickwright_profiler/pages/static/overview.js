// @ts-nocheck
// What the server tells every viewer: the verdict, the players, the slowest ticks and the map.
import { byId, element, setText, showList } from "./dom.js";
import { count, duration } from "./format.js";
import { swatch } from "./graphs.js";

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
  showSpikes(overview);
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

function showSpikes({ spikes, mods }) {
  // A tick that is being read stays, even when slower ones push it off the server's list.
  if (byId("spikes").querySelector("details[open]")) return;
  showList(byId("spikes"), spikes, (spike) => spike.tick, (spike) => spikeItem(spike, mods), (item, spike) => {
    item.querySelector(".parts").style.width = `${(100 * spike.duration_ms) / spikes[0].duration_ms}%`;
  });
}

function spikeItem(spike, mods) {
  const parts = Object.entries(spike.parts_ms);
  const bar = element("span", "parts");
  for (const [name, ms] of parts) {
    bar.append(Object.assign(swatch(name), { title: `${name}: ${duration(ms)}` }));
    bar.lastChild.style.flexGrow = (1000 * ms) / spike.duration_ms;
  }
  const notes = [
    parts[0]?.[0],
    spike.gc_ms && `garbage collection ${duration(spike.gc_ms)}`,
    spike.save_ms && `save ${duration(spike.save_ms)}`,
  ];
  const summary = element(
    "summary",
    "",
    element("span", "", `tick ${count(spike.tick)}`),
    element("b", "", duration(spike.duration_ms)),
    element("span", "", bar),
    element("span", "quiet name", notes.filter(Boolean).join(" · ")),
  );
  const breakdown = parts.map(([name, ms]) => element("li", "", swatch(name), `${name} ${duration(ms)}`));
  const replay = element("code", "", `tickwright replay SAVE --profile ${spike.tick}`);
  const flags = mods.length ? "with the server's --mod flags" : "";
  const advice = element("p", "quiet", "To run this tick again under the analyzer:", replay, flags);
  return element("li", "", element("details", "", summary, element("ul", "", ...breakdown), advice));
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
