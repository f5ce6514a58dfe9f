import { existsSync } from "node:fs";
import path from "node:path";

import { defineConfig } from "@playwright/test";

/**
 * `RIDGELINE_CHROMIUM`, or else the one on `PATH`, or else Playwright's own download. The headless
 * shell comes first: the whole browser builds a window of its own for every test.
 */
function chromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  return process.env.RIDGELINE_CHROMIUM ?? candidates.find((file) => existsSync(file));
}

export default defineConfig({
  // The limits are generous because the server is a debug build that may share two cores.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  workers: 2,
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: chromium() },
    contextOptions: { reducedMotion: "reduce" },
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
  },
  projects: [
    { name: "tests", testDir: "specs" },
    { name: "screenshots", testMatch: "screenshots.ts" },
  ],
});
