// Windows ignores case in the names of environment variables, and writes `Path`. A copy of its environment is a plain object.

/** On Windows, the last of several spellings counts. */
export function variableOf(env: NodeJS.ProcessEnv, name: string): string | undefined {
  if (process.platform !== "win32") return env[name];
  return Object.entries(env).findLast(([key]) => key.toUpperCase() === name.toUpperCase())?.[1];
}

/** Keeps the last spelling of each name, so that a setting replaces what is inherited. Node would keep the first in the alphabet. */
export function withLastSpellings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(new Map(Object.entries(env).map((entry) => [entry[0].toUpperCase(), entry])).values());
}
