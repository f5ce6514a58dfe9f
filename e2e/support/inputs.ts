import { readFileSync } from "node:fs";

/** A config that the CPU finishes in moments, even in a debug build. */
export function nttConfig(name: string, extra = ""): string {
  return `name = "${name}"\nworkload = "ntt"\nrepeats = 2\nmax_noise = 50\n${extra}\n[sweep]\nlog_size = [6, 8]\n`;
}

/** A table of timings, the smallest file that can be imported. */
export function timings(milliseconds: number): string {
  return `name,time,unit\nprove,${milliseconds},ms\n`;
}

/** A config that only a GPU can run, so that it stays in the queue. */
export function gpuConfig(name: string, extra = ""): string {
  return `name = "${name}"\nworkload = "transfer"\n${extra}\n`;
}

/** Nsight Compute's source page of kernels with a bank conflict and an uncoalesced load. */
export function sourcePage(): Buffer {
  const path = "../../crates/formats/tests/fixtures/source/lines.csv.gz";
  return readFileSync(new URL(path, import.meta.url));
}
