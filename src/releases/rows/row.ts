/** Such as `1.31`. keelson need not serve it. */
export type Minor = `1.${number}`;

export interface FeatureRow {
  /**
   * The first release that has it by default. Every later one has it too, also once its gate is gone.
   * `1.28` is the oldest release here, and stands for any earlier one.
   */
  readonly on?: Minor;
  /** Later releases that took it back. */
  readonly offIn?: readonly Minor[];
  /** Up to this release the gate concerned only other components, so any value is taken. */
  readonly inertBefore?: Minor;
  /** keelson has both of its states, so `--feature-gates` may choose. */
  readonly switchable?: true;
}
