import { readFile } from "node:fs/promises";

import type { Locator } from "@playwright/test";

import { expect, expectAccessible, test } from "../support";
import { model } from "../support/model";
import { MARKUP, expectFitsPhone, share } from "../support/results";

const SLOW = model("ampere_sgemm_128x64_nn", 3000, MARKUP);

async function csvOf(card: Locator): Promise<string> {
  const download = card.page().waitForEvent("download");
  await card.getByRole("button", { name: /^Download.* CSV$/ }).click();
  return readFile(await (await download).path(), "utf8");
}

test("a busy GPU's time is divided by operator and module, saves as CSV and leads to the timeline", async ({
  page,
  api,
}) => {
  await page.goto(`/runs/${await api.import("model.json", SLOW)}?tab=operators`);
  await expect(page.locator(".headline")).toContainText("Using the tensor cores would save");
  const card = page.getByRole("region", { name: "GPU time" });
  const names = card.getByRole("rowheader");
  await expect(names).toHaveText(["aten::mm", MARKUP]);
  expect(await csvOf(card)).toMatch(/^operator,count,gpu_ns.*\r\naten::mm,\d,\d+000000,/);
  await expectAccessible(page);

  await card.getByRole("button", { name: "Module" }).click();
  await page.reload();
  await expect(names).toHaveText(["Linear"]);
  await names.getByRole("button").click();
  const range = page.getByRole("region", { name: "Selected range" });
  await expect(range).toContainText("3.00 ms selected");
  await expect(range).toContainText("Kernels and copies");
  expect(await csvOf(range)).toContain("device,ampere_sgemm_128x64_nn,1,3000000,");

  await page.getByRole("tab", { name: "Roofline" }).click();
  await expect(page.getByText(/points cover 75% .* an MFU of 5\d%/)).toBeVisible();
  expect(await csvOf(page.locator(".points"))).toMatch(/^Operator,Time,Of its roof.*\r\nmm 4096×4096×4096/);
  await page.getByRole("tab", { name: "Operators" }).click();
  await expectFitsPhone(page);
});

test("Compare splits the change of a step by operator and by class", async ({ page, api }) => {
  const base = await api.import("before.json", SLOW);
  const changed = await api.import("after.json", model("sm90_gemm_tf32", 500, MARKUP));
  await page.goto(`/compare?base=${base}&new=${changed}`);
  const card = page.getByRole("region", { name: "Change in kernel time" });
  await expect(card.locator("tbody tr").first()).toContainText("aten::mm−2.50 ms");
  await card.getByRole("button", { name: "Class of kernel" }).click();
  await expect(card.getByRole("rowheader")).toHaveText(["product", "elementwise"]);
});

test("a query runs from the address, explains its faults, and is not offered under a share link", async ({
  page,
  api,
  stranger,
}) => {
  await page.goto(`/runs/${await api.import("model.json", SLOW)}?tab=query`);
  const answer = page.getByRole("region", { name: "Answer" });
  await page.getByRole("button", { name: "Kernels with most time" }).click();
  await expect(answer.locator("tbody tr").first()).toHaveText("ampere_sgemm_128x64_nn412,000,000");

  const sql = page.getByRole("textbox", { name: "SQL" });
  await sql.fill("SELECT * FROM kernel");
  await sql.press("Control+Enter");
  await expect(page.getByRole("alert")).toContainText("there are kernels, copies");
  await sql.fill("SELECT operator, start_ns, end_ns FROM kernels LIMIT 2");
  await page.getByRole("button", { name: "Run query" }).click();
  await page.reload();
  await expect(answer.getByRole("cell", { name: MARKUP })).toBeVisible();
  expect(await csvOf(answer)).toContain("aten::mm,115000,3115000");
  await expectAccessible(page);
  await answer.getByRole("button", { name: "Show" }).last().click();
  await expect(page.getByRole("region", { name: "Selected range" })).toContainText("1.00 ms selected");

  await stranger.goto(await share(page));
  await expect(stranger.getByRole("tab", { name: "Operators" })).toBeVisible();
  await expect(stranger.getByRole("tab", { name: "Query" })).toHaveCount(0);
});

test("a note is pinned to the selected range, and leads back to it", async ({ page, api }) => {
  const address = `/runs/${await api.import("model.json", SLOW)}`;
  await page.goto(`${address}?select=1000000..3000000`);
  await page.getByLabel("Note on the selection").fill(MARKUP);
  await page.getByRole("button", { name: "Pin note" }).click();
  const note = page.getByRole("region", { name: "Pinned notes" }).getByRole("listitem");
  await expect(note).toHaveText(`At 1.00 ms, for 2.00 ms ${MARKUP}`);
  await expectAccessible(page);

  await page.goto(address);
  await note.getByRole("button").click();
  await expect(page.getByRole("region", { name: "Selected range" })).toContainText("2.00 ms selected");
});
