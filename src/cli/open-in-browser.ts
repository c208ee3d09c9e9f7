import { messageOf } from "../core/text.js";
import { inert } from "../report/paint.js";
import type { Invocation } from "./invocation.js";

export async function openInBrowser(target: string, { stderr }: Invocation): Promise<void> {
  const { default: open } = await import("open");
  await open(target).catch((error: unknown) =>
    stderr.write(`No browser could be opened: ${inert(messageOf(error))}\n`),
  );
}
