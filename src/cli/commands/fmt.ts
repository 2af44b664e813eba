import { buffer } from "node:stream/consumers";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { diagnosticsIn } from "../../diagnostics/causes.ts";
import { type Formatted, formatBytes, formatFiles } from "../../workspace/format.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";

// Scripts written for OpenTofu tell these two apart.
const FAILED = 2;
const UNTIDY = 3;

function unifiedDiff({ name, before, after }: Formatted): string {
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(`old/${name}`, `new/${name}`, before, after, undefined, undefined, options);
  // The diff program leaves out a count of one.
  return patch.replace(/^@@ .*/gm, (header) => header.replaceAll(",1 ", " "));
}

export default defineCommand({
  summary: "Rewrite configuration files in the standard style.",
  description:
    "Formats the configuration, variable and test files in the given folders, or the given files; JSON is left alone. " +
    'Without a target it works on the current folder, and with "-" it copies standard input to standard output.',
  arguments: ["[TARGET...]"],
  writesData: true,
  flags: {
    list: flag.boolean("Name the files whose formatting differs.", true),
    write: flag.boolean("Rewrite those files.", true),
    diff: flag.boolean("Show the differences."),
    check: flag.boolean("Rewrite nothing, and exit with status 3 if anything differs."),
    recursive: flag.boolean("Include subfolders."),
  },
  async run({ flags, args, context, terminal }) {
    const fromInput = args[0] === "-";
    const list = flags.list && !fromInput;
    const write = flags.write && !flags.check && !fromInput;
    let untidy = false;
    const onFile = (file: Formatted): void => {
      const differs = file.after !== file.before;
      untidy ||= differs;
      if (differs && list) terminal.print(file.name);
      if (differs && flags.diff) terminal.write(unifiedDiff(file));
      if (!list && !write && !flags.diff && !flags.check) terminal.print(file.after.replace(/\n$/, ""));
    };
    try {
      if (fromInput) onFile(formatBytes("<stdin>", await buffer(process.stdin)));
      else formatFiles(context, { targets: args.length > 0 ? args : ["."], recursive: flags.recursive, write, onFile });
    } catch (cause) {
      for (const diagnostic of diagnosticsIn(cause)) terminal.report(diagnostic);
      return FAILED;
    }
    return flags.check && untidy ? UNTIDY : 0;
  },
});
