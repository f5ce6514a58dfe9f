import { expect, expectAccessible, test } from "../support";
import { sourcePage } from "../support/inputs";
import { expectFitsPhone, share } from "../support/results";

test("a bank conflict leads to its line and its SASS, and a link keeps the code back", async ({
  page,
  api,
  stranger,
}) => {
  await page.goto(`/runs/${await api.import("lines.csv.gz", sourcePage())}`);
  const finding = page.getByRole("listitem").filter({ hasText: "Bank conflicts" });
  await finding.getByRole("heading").click();
  await finding.getByRole("button", { name: "Show the source" }).click();
  const marked = page.getByRole("row").filter({ hasText: "32-way" });
  await expect(marked).toHaveText([/^10float value = tile\[threadIdx.x\]/]);

  await page.getByLabel("Show SASS").check();
  await expect(marked).toHaveText([/^10float/, /^0x\w+LDS/]);
  await expectAccessible(page);

  await stranger.goto(await share(page));
  await expect(stranger.getByRole("row").filter({ hasText: "32-way" })).toHaveText([/^10\d/]);
  await expect(stranger.getByText("does not include the source code")).toBeVisible();
  await expectFitsPhone(stranger);
});
