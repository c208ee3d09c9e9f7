export interface Descendant {
  pid: number;
  command: string;
}

export interface TreeMember extends Descendant {
  /** It has exited, and its parent has not collected its status. */
  ended: boolean;
  /** In bytes. On Linux and Windows it includes swap, and leaves out mapped files, which the system can drop at any time. */
  memory: number;
}

/** A process with all that it starts. If we die before `release`, they are all ended. */
export interface ProcessTree {
  members(): TreeMember[];
  /** Signals the tree, and the `strays` among its members, which may have left its process group. */
  signal(name: NodeJS.Signals, strays?: Descendant[]): void;
  release(): void;
}
