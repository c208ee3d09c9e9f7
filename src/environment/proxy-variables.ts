export const allSetTo = (names: string[], value: string) => Object.fromEntries(names.map((name) => [name, value]));

const inBothCases = (...names: string[]) => names.flatMap((name) => [name, name.toLowerCase()]);

/** The variables that send a program's HTTP clients to a proxy, except for the hosts in `direct`. */
export function proxyVariables(url: string, direct: string[]): Record<string, string> {
  return {
    ...allSetTo(inBothCases("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"), url),
    ...allSetTo(inBothCases("NO_PROXY"), direct.join(",")),
  };
}
