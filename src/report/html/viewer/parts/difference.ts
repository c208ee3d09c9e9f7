/** Text in which a part is marked. */
type Marked = [before: string, marked: string, after: string];

export interface Difference {
  at?: string;
  expected: Marked;
  got: Marked;
}

/** A quoted value is passed over whole, so that the words ", got " in one do not end it. It may have been cut short. */
const MISMATCH =
  /^(?:the value differs from its snapshot: )?expected ((?:"(?:[^"\\]|\\.)*?(?:"|…(?=, got ))|[^"])+?), got (.+?)(?: \(at ([^ ].*)\))?(?:, after \d.*)?$/;
const LONGEST = 2000;
const WORD = /[\p{L}\p{N}]+|./gsu;

/** The two sides of a line that says "expected A, got B", each with the words marked in which it differs. */
export function differenceIn(line: string): Difference | undefined {
  const [, expected, got, at] = (line.length <= LONGEST && !line.includes("\n") && MISMATCH.exec(line)) || [];
  if (expected === undefined || got === undefined) return undefined;
  const [a, b] = [expected.match(WORD) ?? [], got.match(WORD) ?? []];
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  const marked = (words: string[]): Marked => [
    words.slice(0, start).join(""),
    words.slice(start, words.length - end).join(""),
    words.slice(words.length - end).join(""),
  ];
  // A description, such as `text that contains "a"`, has nothing to line up with a value.
  const whole = (text: string): Marked => [text, "", ""];
  return start > 0 ? { at, expected: marked(a), got: marked(b) } : { at, expected: whole(expected), got: whole(got) };
}
