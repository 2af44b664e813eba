import { reject } from "./declare.ts";
import { library } from "./libraries.ts";

// Each row is one encoding: its names in the IANA registry, starting with one that iconv-lite knows.
const NAMED = [
  "utf-8 csutf8",
  "utf-16 csutf16",
  "utf-16be csutf16be",
  "utf-16le csutf16le",
  "us-ascii iso-ir-6 ansi_x3.4-1968 ansi_x3.4-1986 iso_646.irv:1991 iso646-us us ibm367 cp367 csascii",
  "iso-8859-1 iso_8859-1:1987 iso-ir-100 iso_8859-1 latin1 l1 ibm819 cp819 csisolatin1",
  "iso-8859-2 iso_8859-2:1987 iso-ir-101 iso_8859-2 latin2 l2 csisolatin2",
  "iso-8859-3 iso_8859-3:1988 iso-ir-109 iso_8859-3 latin3 l3 csisolatin3",
  "iso-8859-4 iso_8859-4:1988 iso-ir-110 iso_8859-4 latin4 l4 csisolatin4",
  "iso-8859-5 iso_8859-5:1988 iso-ir-144 iso_8859-5 cyrillic csisolatincyrillic",
  "iso-8859-6 iso_8859-6:1987 iso-ir-127 iso_8859-6 ecma-114 asmo-708 arabic csisolatinarabic iso-8859-6-e iso-8859-6-i",
  "iso-8859-7 iso_8859-7:1987 iso-ir-126 iso_8859-7 elot_928 ecma-118 greek greek8 csisolatingreek",
  "iso-8859-8 iso_8859-8:1988 iso-ir-138 iso_8859-8 hebrew csisolatinhebrew iso-8859-8-e iso-8859-8-i",
  "iso-8859-9 iso_8859-9:1989 iso-ir-148 iso_8859-9 latin5 l5 csisolatin5",
  "iso-8859-10 iso_8859-10:1992 iso-ir-157 latin6 l6 csisolatin6",
  "iso-8859-13 csiso885913",
  "iso-8859-14 iso_8859-14:1998 iso-ir-199 iso_8859-14 latin8 l8 iso-celtic csiso885914",
  "iso-8859-15 iso_8859-15 latin-9 csiso885915",
  "iso-8859-16 iso_8859-16:2001 iso-ir-226 iso_8859-16 latin10 l10 csiso885916",
  "ibm437 cp437 437 cspc8codepage437",
  "ibm850 cp850 850 cspc850multilingual",
  "ibm852 cp852 852 cspcp852",
  "ibm862 cp862 862 cspc862latinhebrew",
  "ibm00858 ccsid00858 cp00858 pc-multilingual-850+euro csibm00858",
  "koi8-r cskoi8r",
  "koi8-u cskoi8u",
  "macintosh mac csmacintosh",
  "shift_jis ms_kanji csshiftjis",
  "euc-jp extended_unix_code_packed_format_for_japanese cseucpkdfmtjapanese",
  "euc-kr cseuckr",
  "gbk cp936 ms936 windows-936 csgbk",
  "gb18030 csgb18030",
  "big5 csbig5",
  ...[855, 860, 863, 865, 866].map((page) => `ibm${page} cp${page} ${page} csibm${page}`),
  ...[874, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258].map((page) => `windows-${page} cswindows${page}`),
];

const LACKING = [
  "ibm037 cp037 ebcdic-cp-us ebcdic-cp-ca ebcdic-cp-wt ebcdic-cp-nl csibm037",
  "ibm1047 ibm-1047 csibm1047",
  "ibm01140 ccsid01140 cp01140 ebcdic-us-37+euro csibm01140",
  "iso-2022-jp csiso2022jp",
  "hz-gb-2312",
].flatMap((row) => row.split(" "));

const BYTE_ORDER_MARK = "\ufeff";

/** iconv-lite is more generous than OpenTofu with the C1 control codes. */
function hasUndefinedCharacter(text: string, encoding: string): boolean {
  return /^iso-8859-(?![19]$)/.test(encoding) && /[\x80-\x9f]/.test(text);
}

function encodingNamed(name: string): string {
  const wanted = name.trim().toLowerCase();
  if (LACKING.includes(wanted)) reject(`OpenTofu and Terraform have the encoding "${name}", and Tufa does not`, 1);
  const [encoding] = NAMED.map((row) => row.split(" ")).find((names) => names.includes(wanted)) ?? [];
  // The one encoding that iconv-lite knows by none of its registered names.
  if (encoding === "ibm00858") return "cp858";
  return encoding ?? reject(`"${name}" is not a supported encoding; use an IANA name such as "UTF-16LE"`, 1);
}

export function encodeText(text: string, name: string): Buffer {
  const iconv = library("iconv-lite");
  const encoding = encodingNamed(name);
  if (encoding === "utf-16") return iconv.encode(text && BYTE_ORDER_MARK + text, "utf-16be");
  const bytes = iconv.encode(text, encoding);
  const isLossy = iconv.decode(bytes, encoding, { stripBOM: false }) !== text;
  if (
    isLossy ||
    hasUndefinedCharacter(text, encoding) ||
    (text.includes("\ufffd") && !/^utf|^gb18030/.test(encoding))
  ) {
    reject(`the string has characters that ${encoding} cannot represent`, 0);
  }
  return bytes;
}

export function decodeText(bytes: Buffer, name: string): string {
  const encoding = encodingNamed(name);
  const isLittleEndian = bytes[0] === 0xff && bytes[1] === 0xfe;
  const exact = encoding === "utf-16" ? `utf-16${isLittleEndian ? "le" : "be"}` : encoding;
  const text = library("iconv-lite").decode(bytes, exact, { stripBOM: encoding === "utf-16" });
  const isTruncated = encoding.startsWith("utf-16") && bytes.length % 2 === 1;
  if (isTruncated || hasUndefinedCharacter(text, encoding) || /[\ufffd\p{Surrogate}]/u.test(text))
    reject(`the bytes are not valid ${encoding}`, 0);
  return text;
}
