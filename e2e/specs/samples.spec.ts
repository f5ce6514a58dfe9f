import { expect, expectAccessible, settled, test } from "../support";
import { expectFitsPhone } from "../support/results";

test("one click opens the sample runs, which are accessible in the dark and on a phone", async ({
  page,
  api,
}) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("/");
  await page.getByRole("button", { name: "Open the sample runs" }).click();
  await expect(page.getByRole("link", { name: /^NTT .* \(H200, [\d-]{10}\)$/ })).toBeVisible();
  const samples = await api.samples();
  const id = (name: RegExp) => samples.find((run) => name.test(run.name))?.id ?? "";
  await expect(page.getByRole("rowheader")).toHaveCount(samples.length);
  await expectAccessible(page);

  await page.goto(`/compare?base=${id(/^Before: a pipe/)}&new=${id(/^After: a pipe/)}`);
  await expect(page.locator("[data-timeline=drawn]")).toHaveCount(2);
  const both = await page.locator(".timelines").boundingBox();
  expect(both?.height).toBeLessThan(page.viewportSize()?.height ?? 0);
  await expectAccessible(page);

  await page.goto(`/runs/${id(/^NTT/)}`);
  await expect(page.getByRole("main")).toContainText("of the 256-bit modmul roof");
  await expect(page.locator("[data-timeline=drawn]")).toBeVisible();
  await expectFitsPhone(page);
  for (const tab of await page.getByRole("tab").all()) {
    await tab.click();
    await expect(tab).toHaveAttribute("aria-selected", "true");
    await settled(page);
    await expectFitsPhone(page);
    await expectAccessible(page);
  }
});
