/**
 * A place inside a value. A string is an attribute or a map key, a number is a list or tuple index;
 * the value or type at that point tells which. No path leads into a set.
 */
export type Path = readonly PathStep[];
export type PathStep = string | number;
