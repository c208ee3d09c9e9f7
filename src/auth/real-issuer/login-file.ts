import { existsSync, mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { readStored, writeStored } from "../../config/files/stored-file.js";
import { TextFile } from "../../config/files/text-file.js";
import { InvalidInput } from "../../core/errors.js";
import type { Redactor } from "../../core/redactor.js";
import { withLock } from "../../environment/file-lock.js";

const LEASE_RENEWAL_MS = 1000;
/** A lease that has not been renewed for this long belongs to a process that was killed. */
const LEASE_MS = 10_000;
const POLL_MS = 25;

const loginSchema = z.object({
  resource: z.string(),
  /** As it was when the user signed in, so a server that later names another issuer cannot have the refresh token sent there. */
  metadata: z.object({
    issuer: z.string(),
    authorization_endpoint: z.string(),
    token_endpoint: z.string(),
    revocation_endpoint: z.string().optional(),
    response_types_supported: z.array(z.string()),
    token_endpoint_auth_methods_supported: z.array(z.string()).optional(),
  }),
  client: z.object({
    client_id: z.string(),
    client_secret: z.string().optional(),
    token_endpoint_auth_method: z.string().optional(),
  }),
  accessToken: z.string(),
  refreshToken: z.string().optional(),
  /** In milliseconds since 1970. */
  renewAt: z.number().optional(),
});

export type Login = z.infer<typeof loginSchema>;

/** Reads a login, and makes its secrets known. */
export function readLogin(file: string, redactor: Redactor): Login {
  const fix = "Sign in again with `wiretrial auth login`.";
  const { data: login, error } = loginSchema.safeParse(readStored(new TextFile(file, file), fix));
  if (!login)
    throw new InvalidInput({ message: `${file} is broken: it has no valid ${error.issues[0]?.path.join(".")}`, fix });
  for (const secret of [login.accessToken, login.refreshToken, login.client.client_secret])
    redactor.add(secret ?? "", "token");
  return login;
}

/** Stores the fields that the schema names, for the user's eyes alone. */
export const writeLogin = (file: string, login: Login) => writeStored(file, loginSchema.parse(login), 0o600);

/** Does some work while no other process changes the login. Unlike with `withLock`, the work may wait for the network. */
export async function withLease<T>(file: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const lease = `${file}.lease`;
  const take = () => {
    const renewedAt = statSync(lease, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Math.abs(Date.now() - renewedAt) < LEASE_MS) return false;
    writeFileSync(lease, "");
    return true;
  };
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  while (!withLock(`${file}.lock`, take)) {
    await sleep(POLL_MS);
    signal.throwIfAborted();
  }
  const renewal = setInterval(() => existsSync(lease) && utimesSync(lease, new Date(), new Date()), LEASE_RENEWAL_MS);
  try {
    return await work();
  } finally {
    clearInterval(renewal);
    rmSync(lease, { force: true });
  }
}
