/** For a store whose objects hold at most `size` bytes. */
export function chunksOf(data: Buffer, size: number): Buffer[] {
  const length = Math.ceil(data.length / size);
  return Array.from({ length }, (_, index) => data.subarray(index * size, (index + 1) * size));
}
