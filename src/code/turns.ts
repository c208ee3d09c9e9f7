export class Turns {
  private last = Promise.resolve();

  /** Waits for all earlier turns to end, and gives the function that ends this one. */
  take(): Promise<() => void> {
    const before = this.last;
    let end!: () => void;
    this.last = new Promise((resolve) => {
      end = resolve;
    });
    return before.then(() => end);
  }
}
