import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";

import { expect } from "@playwright/test";

const repository = path.resolve(import.meta.dirname, "../..");
export const binary = path.resolve(
  repository,
  process.env.RIDGELINE_BIN ?? "target/debug/ridgeline",
);

/** Whether a server has a runner of its own. With `"code"`, that runs users' programs too. */
export type BuiltInRunner = boolean | "code";

/** The real binary, serving an empty data folder on a free port. */
export class Server {
  /** Everything that it has printed. */
  output = "";
  private readonly process: ChildProcess;
  private readonly closed: Promise<unknown>;

  private constructor(
    readonly url: string,
    private readonly data: string,
    runner: BuiltInRunner,
  ) {
    const flags = [
      "--data",
      data,
      "--listen",
      new URL(url).host,
      ...(runner ? [] : ["--no-runner"]),
      ...(runner === "code" ? ["--allow-code"] : []),
    ];
    // Hiding any GPU makes the tests see the same devices on every machine.
    // With locks of its own, a server's runs neither wait for nor record those of other tests.
    const env = { ...process.env, CUDA_VISIBLE_DEVICES: "", RIDGELINE_LOCKS: data };
    this.process = spawn(binary, ["serve", ...flags], { env });
    this.closed = new Promise((resolve) => this.process.on("close", resolve));
    const record = (text: Buffer | Error) => (this.output += text.toString());
    this.process.on("error", record);
    this.process.stdout?.on("data", record);
    this.process.stderr?.on("data", record);
  }

  /** Starts one, with or without its built-in runner. */
  static async start(runner: BuiltInRunner): Promise<Server> {
    const data = await mkdtemp(path.join(tmpdir(), "ridgeline-e2e-"));
    return new Server(`http://127.0.0.1:${await freePort()}`, data, runner);
  }

  /** The link that creates the first account, once the server has printed it. */
  async firstAccountLink(): Promise<string> {
    const link = /http:\S+\/join\/[\w-]+(?=\s)/;
    const options = { message: `${binary} prints a link`, intervals: [20] };
    await expect.poll(() => this.output, options).toMatch(link);
    return link.exec(this.output)?.[0] ?? "";
  }

  async stop(): Promise<void> {
    this.process.kill("SIGKILL");
    await this.closed;
    await rm(this.data, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}
