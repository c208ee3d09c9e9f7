export const code = (text) => `\`${text}\``;

export const fenced = (info, text) => `\`\`\`${info}\n${text}\n\`\`\``;

/** "a, b and c" */
export const listed = (items, last = "and") =>
  items.length > 1 ? `${items.slice(0, -1).join(", ")} ${last} ${items.at(-1)}` : items[0];

export const pageLink = (page) => `[${page.split("#")[0]}](${page})`;

/** Joins paragraphs, which may be nested or missing, under a title and a warning against edits. */
export const generatedPage = (title, source, ...parts) =>
  `${[`# ${title}`, `<!-- Generated from ${source} by \`npm run docs\`. -->`, ...parts.flat(Infinity)].filter(Boolean).join("\n\n")}\n`;
