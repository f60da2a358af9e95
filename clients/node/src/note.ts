const MOST_NOTE_BYTES = 200;

let noted = "";

/** Attaches a text to the move that `choose` returns, to be shown beside it in a replay. */
export function note(text: string): void {
  noted = cut(text, MOST_NOTE_BYTES);
}

/** Returns the latest note, and forgets it. */
export function takeNote(): string {
  const text = noted;
  noted = "";
  return text;
}

/** Returns the start of a text, cut between two characters. */
export function cut(text: string, mostBytes: number): string {
  const bytes = new Uint8Array(mostBytes);
  const { written } = new TextEncoder().encodeInto(text, bytes);
  return new TextDecoder().decode(bytes.subarray(0, written));
}
