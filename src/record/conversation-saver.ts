import type { Layer } from "../config/settings.js";
import { literal } from "../config/variable-syntax.js";
import type { WireEvent } from "../core/events.js";
import { type JsonObject, textAt } from "../core/json.js";
import { count, messageOf } from "../core/text.js";
import { asLiteral, requestKeysOf, whyUnwritable } from "../init/call-step.js";
import { SavedTest } from "../init/saved-test.js";
import type { SuiteFile } from "../init/suite-file.js";
import { isRevision, NEWEST_HANDSHAKE } from "../protocol/revisions.js";
import type { TestEnvironment } from "../server/test-environment.js";
import { CallCollector, type RecordedCall } from "./call-collector.js";
import { ConversationSteps } from "./conversation-steps.js";

/** Saves the calls that pass the proxy as one test. The file is brought up to date at each reply, since a host may kill us. */
export class ConversationSaver {
  private readonly collector = new CallCollector((call) => this.add(call));
  private readonly conversation: ConversationSteps;
  private readonly test: SavedTest;
  private readonly startedAt = new Date().toISOString();
  /** The head of the test as it is in the file, if the last save worked. */
  private savedHead?: string;
  private saved = 0;
  private failure?: string;

  /** `say` prints a line for the user. */
  constructor(
    private readonly file: SuiteFile,
    typed: Layer[],
    private readonly environment: TestEnvironment,
    private readonly say: (line: string) => void,
  ) {
    this.conversation = new ConversationSteps(environment);
    this.test = new SavedTest(file, typed, environment.project);
  }

  connection(): (event: WireEvent) => void {
    return this.collector.connection();
  }

  /** Says what was saved. Returns what was lost, if anything. */
  finish(): string | undefined {
    if (this.failure) this.save(true);
    const lost = this.conversation.steps.length - this.saved;
    if (this.saved > 0 || lost === 0) this.say(`saved ${count(this.saved, "call")} in ${this.file.shown}`);
    return this.failure && `${this.failure}, so ${count(lost, "call was", "calls were")} not saved`;
  }

  private add(call: RecordedCall): void {
    const obstacle = whyUnwritable(requestKeysOf(call, asLiteral), this.environment.project.limits);
    if (obstacle) this.say(`a call of ${call.name} is left out of ${this.file.shown}, since ${obstacle}`);
    else this.save(this.conversation.add(call));
  }

  private save(earlierChanged: boolean): void {
    const test = { head: this.head(), steps: this.conversation.steps };
    const head = JSON.stringify(test.head);
    try {
      if (earlierChanged || head !== this.savedHead) this.test.save(test);
      else this.test.saveLastStep(test);
      [this.savedHead, this.saved, this.failure] = [head, test.steps.length, undefined];
    } catch (error) {
      if (!this.failure)
        this.say(
          `${messageOf(error)}. The conversation goes on, but the suite lacks its calls from number ${this.saved + 1} on.`,
        );
      [this.savedHead, this.failure] = [undefined, messageOf(error)];
    }
  }

  private head(): JsonObject & { name: string } {
    const { name = "a client", revision, roots } = this.collector.client;
    const { sanitizer } = this.conversation;
    const written = roots
      ?.map((root) => ({ uri: textAt(root, "uri"), name: textAt(root, "name") || undefined }))
      .filter(({ uri }) => uri);
    return {
      name: `replays ${literal(sanitizer.prose(name, 60))} at ${this.startedAt.replace(/T(\d\d:\d\d).*/, " $1 UTC")}`,
      protocol: isRevision(revision) && revision !== NEWEST_HANDSHAKE ? revision : undefined,
      client: written && { roots: sanitizer.sent(written) },
    };
  }
}
