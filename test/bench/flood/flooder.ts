// A process of its own, so that its work is not counted as the server's latency. It sends one flood at a time.
import { Agent, request } from "node:http";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { bodiesOf } from "./floods.js";

const LONGEST_MS = 20_000;

/** Each sender makes its next request as soon as it has an answer, and heeds no Retry-After. */
function keepAsking({ url, method, path, headers, senders }, nextBody, count) {
  const agent = new Agent({ keepAlive: true });
  let isStopped = false;
  const ask = () => {
    if (isStopped) return;
    const { body, headers: more } = nextBody();
    let status = "cut off";
    request(url + path, { method, agent, headers: { ...headers, ...more } }, (response) => {
      status = response.statusCode;
      response.on("error", () => {}).resume();
    })
      .on("error", () => {})
      .on("close", () => {
        if (!isStopped) count(status);
        setImmediate(ask);
      })
      .end(body);
  };
  for (let sender = 0; sender < senders; sender++) ask();
  return () => {
    isStopped = true;
    agent.destroy();
  };
}

/** Each sender writes the start of a request, or a whole one, and then neither writes nor reads. */
function holdOpen({ url, method, path, headers, senders, stalls }, nextBody, count) {
  const { hostname, port } = new URL(url);
  const { body = "", headers: more } = nextBody();
  const length = Buffer.byteLength(body) + Number(stalls === "in the body");
  const lines = Object.entries({ host: hostname, ...headers, ...more, "content-length": length });
  const head = `${method} ${path} HTTP/1.1\r\n${lines.map((line) => `${line.join(": ")}\r\n`).join("")}\r\n`;
  const sockets = Array.from({ length: senders }, () => {
    const socket = connect(Number(port), hostname, () => count("opened")).on("error", () => {});
    if (stalls !== "at once") for (const part of [head, body]) socket.write(part);
    return socket.pause();
  });
  return () => void sockets.map((socket) => socket.destroy());
}

process.on("message", async (flood) => {
  const nextBody = bodiesOf(flood);
  const outcomes = {};
  process.send("begun");
  const stop = (flood.stalls ? holdOpen : keepAsking)(flood, nextBody, (outcome) => {
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  });
  const began = performance.now();
  await sleep(flood.seconds * 1000);
  // A flood of slow requests goes on until one has been worked through.
  while (
    Object.keys(outcomes).every((outcome) => outcome === "429") &&
    performance.now() - began < LONGEST_MS
  )
    await sleep(100);
  stop();
  process.send(outcomes);
});
