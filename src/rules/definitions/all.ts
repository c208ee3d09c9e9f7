import { annotations } from "./annotations.js";
import { arrayItems } from "./array-items.js";
import { descriptionLength } from "./description-length.js";
import { duplicateName } from "./duplicate-name.js";
import { missingDescription } from "./missing-description.js";
import { propertyName } from "./property-name.js";
import { requiredUndefined } from "./required-undefined.js";
import { rootCombinator } from "./root-combinator.js";
import { schemaDialect } from "./schema-dialect.js";
import { schemaKeyword } from "./schema-keyword.js";
import { schemaPattern } from "./schema-pattern.js";
import { toolCount } from "./tool-count.js";
import { toolName } from "./tool-name.js";
import { toolSchema } from "./tool-schema.js";

export const DEFINITION_RULES = [
  toolSchema,
  duplicateName,
  toolName,
  requiredUndefined,
  missingDescription,
  annotations,
  arrayItems,
  rootCombinator,
  propertyName,
  schemaDialect,
  schemaPattern,
  toolCount,
  descriptionLength,
  schemaKeyword,
];
