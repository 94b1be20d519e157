/** Why a server cannot start, in one line that its user can act on. */
export class StartError extends Error {}
