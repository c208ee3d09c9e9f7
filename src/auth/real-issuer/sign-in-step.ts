import { NetworkFailure } from "../../connection/http-client.js";
import { InvalidInput, NoVerdict, TestSkipped } from "../../core/errors.js";
import { clip, messageOf } from "../../core/text.js";

const LONGEST_CAUSE = 600;

/** Runs one step of signing in, such as "register a client". Its error names the step, and has `fix` unless it has a fix already. */
export async function signInStep<T>(name: string, fix: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // An interruption, or a server that cannot be reached, is no fault of this step.
    if (error instanceof TestSkipped || error instanceof NetworkFailure) throw error;
    const detail = error instanceof NoVerdict ? error.detail : { fix: problemOf(error)?.fix };
    throw new NoVerdict(`cannot ${name}: ${await causeOf(error)}`, { ...detail, fix: detail.fix ?? fix });
  }
}

const problemOf = (error: unknown) => (error instanceof InvalidInput ? error.problems[0] : undefined);

/** What went wrong, on one line. The official client keeps the code of an OAuth error out of its message. */
export async function causeOf(error: unknown): Promise<string> {
  const { OAuthError } = await import("@modelcontextprotocol/client");
  const parts = new Set([error instanceof OAuthError ? error.code : "", problemOf(error)?.message ?? messageOf(error)]);
  return clip([...parts].filter(Boolean).join(": ").replace(/\s+/g, " "), LONGEST_CAUSE);
}
