declare const WIRETRIAL_VERSION: string;

/** The build takes it from package.json. */
export const VERSION = WIRETRIAL_VERSION;
