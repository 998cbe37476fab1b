// Clients that misbehave in ways that `fetch` cannot.
import { once } from "node:events";
import { connect } from "node:net";
import { onTestFinished } from "vitest";

/** They end with the test at the latest. */
export async function openSockets(url, count) {
  const sockets = [];
  onTestFinished(() => void sockets.map((socket) => socket.destroy()));
  while (sockets.length < count) {
    sockets.push(connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {}));
    await once(sockets.at(-1), "connect");
  }
  return sockets;
}

export function headOf(method, path, headers) {
  const lines = Object.entries({ host: "localhost", ...headers }).map(
    ([name, value]) => `${name}: ${value}\r\n`,
  );
  return `${method} ${path} HTTP/1.1\r\n${lines.join("")}\r\n`;
}

/** Each lacks the last byte of its body. Resolves once the server has begun on them all. */
export async function unfinishedPosts(url, path, count, headers, body = "{") {
  const sockets = await openSockets(url, count);
  const usual = {
    "content-type": "application/json",
    "content-length": body.length + 1,
    expect: "100-continue",
  };
  for (const socket of sockets) {
    socket.write(headOf("POST", path, { ...usual, ...headers }));
    await once(socket, "data");
    await new Promise((resolve) => socket.write(body, resolve));
  }
  return sockets;
}
