export const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

/** A time span in its largest whole unit, such as `42s` or `3h`. */
export function shortDuration(milliseconds: number): string {
  const [unit, size] = Object.entries(UNIT_MS).find(([, ms]) => milliseconds >= ms) ?? ['s', 1000];
  return `${Math.max(0, Math.floor(milliseconds / size))}${unit}`;
}

/** A progress report, such as `40%` or `40% paused`. */
export function progressText({
  state,
  percent,
}: {
  state: string;
  percent: number | null;
}): string {
  const share = percent === null ? '' : `${percent}%`;
  return state === 'normal' ? share : `${share} ${state}`.trim();
}
