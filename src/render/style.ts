export type Paint = (text: string) => string;

/** How text is emphasized. Renderers take one, and so never ask whether colour is on. */
export interface Style {
  readonly bold: Paint;
  readonly dim: Paint;
  readonly underline: Paint;
  readonly red: Paint;
  readonly green: Paint;
  readonly yellow: Paint;
  readonly cyan: Paint;
}

export function createStyle(color: boolean): Style {
  const paint = (open: number, close: number): Paint => {
    return color ? (text) => `\x1b[${open}m${text}\x1b[${close}m` : (text) => text;
  };
  return {
    bold: paint(1, 22),
    dim: paint(90, 39),
    underline: paint(4, 24),
    red: paint(31, 39),
    green: paint(32, 39),
    yellow: paint(33, 39),
    cyan: paint(36, 39),
  };
}
