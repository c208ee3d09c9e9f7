import * as z from "zod";
import { listAll } from "../../connection/lists.js";
import { TestFailed } from "../../core/errors.js";
import { observeData } from "../../expectations/observation.js";
import { LIST_NAMES, LISTS } from "../../protocol/messages.js";
import { defineStep } from "../step.js";

export const listStep = defineStep({
  key: "list",
  uses: "server",
  cancellable: true,
  shape: {
    list: z
      .enum(LIST_NAMES)
      .describe(
        "Lists the server's tools, resources, resource templates or prompts. `data` has the items of all pages.",
      ),
  },
  describe: ({ list }) => ({ subject: LISTS[list].method }),
  async run({ list }, { connection, call }) {
    const { items, last, endless } = await listAll(connection, list, call);
    if (endless) throw new TestFailed(`${LISTS[list].method} ${endless}`);
    return observeData(last.result ? { result: { ...last.result, [LISTS[list].key]: items } } : last, items);
  },
});
