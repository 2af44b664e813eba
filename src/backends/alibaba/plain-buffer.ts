// Tablestore's encoding of a row, PlainBuffer, for rows whose values are all strings.

const HEADER = 0x75;
const TAG = { key: 1, data: 2, cell: 3, name: 4, value: 5, time: 7, rowChecksum: 9, cellChecksum: 10 } as const;
const STRING_TYPE = 3;
const TIME_BYTES = 8;
const CRC_POLYNOMIAL = 0x107;

export type Cell = readonly [name: string, value: string];

export function encodeRow(key: Cell, column?: Cell): Buffer {
  const [keyCell, dataCell] = [encodeCell(key), column && encodeCell(column)];
  // The last byte says that the row is not marked as deleted.
  const checksum = crc8([keyCell.checksum, ...(dataCell ? [dataCell.checksum] : []), 0]);
  const data = dataCell ? [TAG.data, ...dataCell.bytes] : [];
  return Buffer.from([...int32(HEADER), TAG.key, ...keyCell.bytes, ...data, TAG.rowChecksum, checksum]);
}

/** By name, the key among them. */
export function decodeRow(row: Buffer): Map<string, string> {
  const cells = new Map<string, string>();
  let name = "";
  for (let at = 4; at < row.length; ) {
    const tag = row[at++];
    if (tag === TAG.name || tag === TAG.value) {
      const content = row.subarray(at + 4, at + 4 + row.readUInt32LE(at));
      at += 4 + content.length;
      if (tag === TAG.name) name = content.toString();
      else if (content[0] === STRING_TYPE) cells.set(name, content.subarray(5).toString());
    } else if (tag === TAG.time) at += TIME_BYTES;
    else if (tag === TAG.cellChecksum) at++;
    else if (tag !== TAG.key && tag !== TAG.data && tag !== TAG.cell) break;
  }
  return cells;
}

function encodeCell(cell: Cell): { bytes: number[]; checksum: number } {
  const name = [...Buffer.from(cell[0])];
  const value = [STRING_TYPE, ...sized([...Buffer.from(cell[1])])];
  const checksum = crc8([...name, ...value]);
  return {
    bytes: [TAG.cell, TAG.name, ...sized(name), TAG.value, ...sized(value), TAG.cellChecksum, checksum],
    checksum,
  };
}

function sized(bytes: readonly number[]): number[] {
  return [...int32(bytes.length), ...bytes];
}

function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

function crc8(bytes: readonly number[]): number {
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = crc & 0x80 ? (crc << 1) ^ CRC_POLYNOMIAL : crc << 1;
  }
  return crc;
}
