/** Acts on every item, in order, with at most so many under way at once. */
export async function inParallel<T>(items: readonly T[], atOnce: number, act: (item: T) => unknown): Promise<void> {
  const left = items.values();
  const work = async () => {
    for (const item of left) await act(item);
  };
  await Promise.all(Array.from({ length: Math.min(atOnce, items.length) }, work));
}
