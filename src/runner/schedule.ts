/** Runs items in order, `workers` at a time, but never two with the same lock. */
export function schedule<T extends { lock?: string }>(items: T[], workers: number, run: (item: T) => Promise<void>) {
  const waiting = [...items];
  const held = new Set<string | undefined>();
  const work = async (): Promise<void> => {
    for (;;) {
      const index = waiting.findIndex(({ lock }) => lock === undefined || !held.has(lock));
      // What is left waits for locks, and the workers that hold them will take it.
      const [item] = index < 0 ? [] : waiting.splice(index, 1);
      if (!item) return;
      held.add(item.lock);
      await run(item).finally(() => held.delete(item.lock));
    }
  };
  return Promise.all(Array.from({ length: Math.min(workers, items.length) }, work));
}
