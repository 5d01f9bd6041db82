// The types of what we leave in Pi's session. They are stored, and the last two are pi-gauntlet's.

export const STATE_ENTRY = "dogged";
export const SAID_MESSAGE = "dogged-say";
export const RETRY_MESSAGE = "watchdog";
export const GOAL_MESSAGE = "gauntlet";
export const GAUNTLET_ENTRY = "gauntlet-state";
