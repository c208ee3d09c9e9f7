import { declaredKeys, type Shape, termsOfKey } from "../../protocol/shape.js";
import { counterpartsOf } from "./alternatives.js";

/** An alternative and its other version. Each side has more where one was split, or several were joined; the likeliest first. */
export type Pairing = [[Shape, ...Shape[]], [Shape, ...Shape[]]];

/** Finds which alternatives of two versions of a schema are versions of each other. */
export function pairUp(olds: Shape[], nows: Shape[]): Pairing[] {
  const [forward, backward] = [likeliest(olds, nows), likeliest(nows, olds)];
  const mutual = (old: Shape, now: Shape) => forward.get(old) === now && backward.get(now) === old;
  const pairings = olds.flatMap((old): Pairing[] => {
    const now = forward.get(old);
    // A branch that was lost beside its like is no older version of that one.
    if (!now || !(mutual(old, now) || old.values)) return [];
    const joined = olds.filter((each) => each !== old && forward.get(each) === now);
    const split = nows.filter((each) => each !== now && backward.get(each) === old);
    return [
      [
        [old, ...joined],
        [now, ...split],
      ],
    ];
  });
  // Beside a branch for any object, another branch can come or go and no validator notices.
  const strays = (shapes: Shape[], partners: Map<Shape, Shape | undefined>, others: Shape[]) => {
    const anyObject = others.find((each) => each.type === "object" && declaredKeys(each).size === 0);
    return shapes.flatMap((shape): Pairing[] =>
      anyObject && shape.type === "object" && !partners.get(shape) ? [[[shape], [anyObject]]] : [],
    );
  };
  return [
    ...pairings,
    ...strays(olds, forward, nows),
    ...strays(nows, backward, olds).map(([now, old]): Pairing => [old, now]),
  ];
}

function likeliest(shapes: Shape[], others: Shape[]): Map<Shape, Shape | undefined> {
  return new Map(shapes.map((shape) => [shape, counterpartsOf(shape, shapes, others).akin[0]]));
}

/** The keys that some objects declare, each with the first that does. A key whose schema is `false` is only forbidden. */
export function ownersOfKeys(shapes: Shape[]): Map<string, Shape> {
  const owners = new Map<string, Shape>();
  for (const shape of shapes)
    for (const key of declaredKeys(shape))
      if (!owners.has(key) && termsOfKey(shape, key).every(({ schema }) => schema !== false)) owners.set(key, shape);
  return owners;
}
