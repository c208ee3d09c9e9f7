/** Tells the user's changes from the files that a server writes on every run, which would keep the runs going for ever. */
export class Echoes {
  /** Files that have changed while nothing ran. */
  private readonly edited = new Set<string>();
  private readonly written = new Set<string>();
  /** Whether the last run was started only by files that the run before it may have written. */
  private echoing = false;

  constructor(private readonly isInput: (path: string) => boolean) {}

  whileIdle(changes: string[]): void {
    for (const path of changes) this.edited.add(path);
    this.echoing = false;
  }

  /** Of the changes during a run: those that call for another, and those that are now taken for its own work. */
  duringRun(changes: string[]): { causes: string[]; suspects: string[] } {
    const sure = changes.filter((path) => this.edited.has(path) || this.isInput(path));
    const certain = new Set(sure);
    const doubtful = changes.filter((path) => !certain.has(path) && !this.written.has(path));
    const suspects = this.echoing ? doubtful : [];
    for (const path of suspects) this.written.add(path);
    this.echoing = !this.echoing && sure.length === 0 && doubtful.length > 0;
    return { causes: suspects.length > 0 ? sure : [...sure, ...doubtful], suspects };
  }
}
