/** Fields as SSH encodes them (RFC 4251, section 5): a number in four bytes, text and bytes after their length. */
export function wire(...fields: readonly (number | string | Uint8Array)[]): Buffer {
  const encode = (field: number | string | Uint8Array): Buffer => {
    if (typeof field !== "number") return Buffer.concat([encode(Buffer.byteLength(field)), Buffer.from(field)]);
    const bytes = Buffer.alloc(4);
    bytes.writeUInt32BE(field);
    return bytes;
  };
  return Buffer.concat(fields.map(encode));
}
