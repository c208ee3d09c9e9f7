const SYNONYMS = new Map(Object.entries({ content: "text", body: "text", uuid: "id", guid: "id", identifier: "id" }));

/** The words of a name or a sentence, in lower case and the singular: `userIDs` gives `user` and `id`. */
export function wordsIn(text: string): string[] {
  const spaced = text.slice(0, 1000).replace(/([a-z\d])([A-Z])/g, "$1 $2");
  return (spaced.toLowerCase().match(/[a-z]+/g) ?? []).map((word) => {
    const singular = word.replace(/(?<=..)ies$/, "y").replace(/(?<=.[^su])s$/, "");
    return SYNONYMS.get(singular) ?? singular;
  });
}

/** Finds any of some forms, in any case. */
export const anyOf = (...forms: RegExp[]) => new RegExp(forms.map(({ source }) => source).join("|"), "i");

/** Finds the words that `inventor` makes. */
export const INVENTED = /fuzz[a-z]{3}/g;

/** Gives names that no server has seen yet, in letters alone so that most patterns allow them. */
export function inventor(start: number): () => string {
  let count = start;
  return () => {
    const number = count++;
    return `fuzz${[676, 26, 1].map((unit) => String.fromCharCode(97 + (Math.floor(number / unit) % 26))).join("")}`;
  };
}
