// Usage: node server.mjs PORT FRAME_BYTES
import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";

const [port, frameBytes] = process.argv.slice(2).map(Number);
const FRAME = 0;
const ACK = 1;

// No schema state and no patches: the least that Colyseus can do to carry this traffic.
class Relay extends Room {
  autoDispose = false;

  onCreate() {
    this.patchRate = null;
    this.onMessage(ACK, (client, ack) => {
      client.userData = ack;
    });
    this.setTimestep(() => this.broadcastBytes(FRAME, new Uint8Array(frameBytes)), 1000 / 60);
  }
}

// A thousand clients in one process may answer pings late, which is no reason to drop them.
const transport = new WebSocketTransport({ pingMaxRetries: 100 });
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("relay", Relay);
await server.listen(port, "127.0.0.1");
