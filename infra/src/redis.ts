import { join } from "node:path";
import { freePort, Server } from "./server.js";
import { condaProgram } from "./tools.js";

/** Saves a snapshot only when asked to, or on SIGTERM: all that it holds can be rebuilt. */
export async function startRedis(
  folder: string,
  options: { password?: string } = {},
): Promise<{ server: Server; url: string }> {
  const { password } = options;
  const program = await condaProgram("redis-server");
  const port = await freePort();
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--dir", folder, "--save", "1000000000 1"];
  if (password) args.push("--requirepass", password);
  const server = new Server({ program, args, log: join(folder, "redis.log"), ready: /Ready to accept/ });
  return {
    server: await server.start(),
    url: `redis://${password ? `:${encodeURIComponent(password)}@` : ""}127.0.0.1:${port}`,
  };
}
