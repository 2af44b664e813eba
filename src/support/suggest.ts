import { distance } from "fastest-levenshtein";

/** A sentence with a leading space that offers the nearest candidate, or nothing when none is near. */
export function didYouMean(given: string, candidates: Iterable<string>): string {
  let best: string | undefined;
  let bestDistance = 3;
  for (const candidate of candidates) {
    const candidateDistance = distance(given, candidate);
    if (candidateDistance < bestDistance) {
      best = candidate;
      bestDistance = candidateDistance;
    }
  }
  return best === undefined ? "" : ` Did you mean "${best}"?`;
}
