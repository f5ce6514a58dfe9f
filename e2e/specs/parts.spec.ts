import { Api, expect, test } from "../support";

test("a part of the pages is fetched when it is wanted, and again after a failure", async ({
  browser,
  server,
}) => {
  // A page of its own, as the failure is rightly written to the console.
  const page = await browser.newPage({ baseURL: server.url });
  await new Api(page).join(await server.firstAccountLink(), "owner");
  let asked = 0;
  await page.route("**/split_forms.wasm", (route) => (++asked === 1 ? route.abort() : route.continue()));

  await page.goto("/");
  await expect(page.getByRole("heading", { name: "Runs", exact: true })).toBeVisible();
  expect(asked).toBe(0);

  await page.getByRole("link", { name: "Settings" }).click();
  await expect(page.getByRole("alert")).toContainText("This part of the page did not load");
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("heading", { name: "Settings" })).toBeVisible();
  expect(asked).toBe(2);
  await page.close();
});

test("no module carries its functions' names, and each one's gzip unpacks whole", async ({ page }) => {
  const modules = new Set<string>();
  page.on("request", (request) => {
    if (request.url().endsWith(".wasm")) modules.add(request.url());
  });
  await page.goto("/");
  await expect(page.getByRole("heading", { name: "Runs", exact: true })).toBeVisible();

  expect(modules.size).toBeGreaterThan(1);
  for (const url of modules) {
    const get = (coding: string) => page.request.get(url, { headers: { "accept-encoding": coding } });
    const [plain, packed] = [await (await get("identity")).body(), await get("gzip")];
    expect(packed.headers()["content-encoding"], url).toBe("gzip");
    expect((await packed.body()).equals(plain), url).toBe(true);
    const module = await WebAssembly.compile(new Uint8Array(plain));
    expect(WebAssembly.Module.customSections(module, "name"), url).toHaveLength(0);
  }
});
