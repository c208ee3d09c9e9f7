import * as z from "zod";
import { InvalidInput } from "../core/errors.js";
import { isObject, type Json, type JsonObject, listAt } from "../core/json.js";
import { type Contract, ITEM_KEYS, keyOfItem } from "../protocol/contract.js";
import { LIST_NAMES, type ListName } from "../protocol/messages.js";
import type { Place } from "../suite/files/place.js";
import { flawsOf } from "../suite/validate.js";
import type { Change } from "./change.js";
import { diffLists, type Lists } from "./diff.js";
import { normalForm } from "./normal-form.js";

/** What a server must send for an item, beside its key. An item without it is not a whole definition. */
const WHOLE_WITH = { tools: "inputSchema", resources: "name", templates: "name", prompts: "name" };

const listOf = (list: ListName) =>
  z.array(z.union([z.looseObject({ [ITEM_KEYS[list]]: z.string() }), z.string()])).optional();
const manifestSchema = z.looseObject(Object.fromEntries(LIST_NAMES.map((list) => [list, listOf(list)])));

/** Validates a manifest, and gives the function that finds how a server differs from it. */
export function readManifest(place: Place): (live: Contract, clean: (value: Json) => Json) => Promise<Change[]> {
  const flaws = flawsOf(manifestSchema, place.value);
  if (flaws.length > 0) throw new InvalidInput(...flaws.map((flaw) => place.problem(flaw)));
  return (listed, clean) => {
    const live = normalForm(listed, clean);
    const lists = LIST_NAMES.map((list) => {
      const served = new Map(live[list].map((item) => [keyOfItem(list, item), item]));
      const items = listAt(place.value, list)
        .map(clean)
        .map((entry): JsonObject => {
          const item = isObject(entry) ? entry : { [ITEM_KEYS[list]]: entry };
          const whole = isObject(entry) && WHOLE_WITH[list] in entry;
          return whole ? item : { ...served.get(keyOfItem(list, item)), ...item };
        });
      return [list, items];
    });
    return diffLists(
      normalForm({ ...live, ...(Object.fromEntries(lists) as Lists) }, (value) => value),
      live,
    );
  };
}
