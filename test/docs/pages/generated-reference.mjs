import { marked } from "../manual.mjs";

const everyBlock = (page, info, file) => ({ [page]: { [info]: [file, marked(page, info.split(" ")[1]).length] } });

export const runBy = {
  ...everyBlock("docs/reference/commands.md", "sh help", "docs/commands-page.test.mjs"),
  ...everyBlock("docs/reference/steps.md", "yaml steps", "docs/step-examples.e2e.mjs"),
};
