/** Lets work run side by side, or alone once all that is running has finished. */
export class Company {
  private readonly running = new Set<Promise<unknown>>();
  private exclusive: Promise<unknown> = Promise.resolve();

  async together<T>(work: () => Promise<T>): Promise<T> {
    for (let awaited: unknown; awaited !== this.exclusive; await awaited) awaited = this.exclusive;
    const result = work();
    this.running.add(result);
    return result.finally(() => this.running.delete(result));
  }

  alone<T>(work: () => Promise<T>): Promise<T> {
    const result = this.exclusive.then(() => Promise.allSettled(this.running)).then(work);
    this.exclusive = result.catch(() => {});
    return result;
  }
}
