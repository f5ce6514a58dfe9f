// Captures every page in light and dark into `screenshots/`, to be looked at by a person.
import type { Page } from "@playwright/test";

import { dropFiles, expect, settled, test } from "./support";
import { nttConfig, sourcePage, timings } from "./support/inputs";
import { model } from "./support/model";
import { training } from "./support/training";

test.use({ runner: true });

async function capture(page: Page, name: string, address?: string): Promise<void> {
  if (address) await page.goto(address);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await settled(page);
    await page.screenshot({ path: `screenshots/${name}-${colorScheme}.png`, fullPage: true });
  }
}

async function captureTabs(page: Page, name: string, address: string): Promise<void> {
  await page.goto(address);
  await expect(page.getByRole("tablist")).toBeVisible();
  for (const tab of await page.getByRole("tab").all()) {
    await tab.click();
    await capture(page, `${name}-${(await tab.innerText()).toLowerCase().replaceAll(" ", "-")}`);
  }
}

test("every page", async ({ page, api, stranger }) => {
  test.slow();
  await capture(stranger, "sign-in", "/");
  await capture(stranger, "join", "/join/invitation");
  await capture(page, "not-found", "/nowhere");
  await capture(page, "runs-empty", "/");
  await dropFiles(page, { "before.csv": timings(10), "after.csv": timings(5) });
  await expect(page.getByRole("dialog")).toBeVisible();
  await capture(page, "import");

  await page.goto("/new");
  await expect(page.getByText(/cases?, each in/)).toBeVisible();
  await capture(page, "new-run");
  await page.getByLabel("Config text").fill('workload = "transfer"\n\n[sweep]\nbytse = [1, 2]\n');
  await expect(page.getByText("1 error")).toBeVisible();
  await capture(page, "new-run-wrong");

  const failed = await api.import("notes.txt", "Not a profile.");
  const queued = await api.submit('name = "Uploads"\nworkload = "transfer"');
  const base = await api.submit(nttConfig("Small transforms", 'tags = ["nightly"]'));
  const variant = await api.submit(nttConfig("The same again"), `?baseline=${base}`);
  await capture(page, "runs-underway", "/");
  await capture(page, "run-queued", `/runs/${queued}`);
  await capture(page, "run-failed", `/runs/${failed}`);
  await api.finished(variant);
  await captureTabs(page, "run", `/runs/${base}`);
  await capture(page, "compare", `/compare?base=${base}&new=${variant}`);

  const samples = (await api.samples()).map(({ id }) => id);
  for (const [index, id] of samples.entries())
    await captureTabs(page, `sample-${index + 1}`, `/runs/${id}`);
  const traces = `/compare?base=${samples[1]}&new=${samples[0]}`;
  await capture(page, "compare-traces", traces);
  const slow = await api.import("before.json", training(30, 40_000));
  const fast = await api.import("after.json", training(40, 10_000));
  await captureTabs(page, "training", `/runs/${slow}`);
  await capture(page, "compare-code", `/compare?base=${slow}&new=${fast}`);
  const busy = await api.import("model.json", model("ampere_sgemm_128x64_nn", 3000));
  await captureTabs(page, "busy", `/runs/${busy}`);
  const lines = await api.import("lines.csv.gz", sourcePage());
  await capture(page, "source", `/runs/${lines}?tab=source&sass=true`);
  await capture(page, "runs", `/?ticked=${base},${variant}`);
  await capture(page, "runs-no-match", "/?q=nothing");
  await captureTabs(page, "history", "/history?project=default");
  await capture(page, "runners", "/runners");

  const { url } = await api.send<{ url: string }>("POST", `/runs/${base}/shares`);
  await api.send("POST", "/tokens", { name: "Nightly job", role: "member" });
  await captureTabs(page, "settings", "/settings");
  await capture(stranger, "shared", url);
  await stranger.setViewportSize({ width: 390, height: 844 });
  await capture(stranger, "shared-phone");
  await page.setViewportSize({ width: 390, height: 844 });
  await capture(page, "compare-phone", traces);
});
