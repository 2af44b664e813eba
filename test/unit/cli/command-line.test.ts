import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { TUFA_VERSION } from "../../../src/addresses/release.ts";
import { readCommandLine } from "../../../src/cli/command-line.ts";
import { COMMANDS } from "../../../src/cli/command-table.ts";
import { completions } from "../../../src/cli/completion.ts";
import { flag, parseArguments } from "../../../src/cli/flags.ts";
import { helpText } from "../../../src/cli/help.ts";
import { diagnosticsOf } from "../../../src/diagnostics/failure.ts";

const root = new URL("../../../", import.meta.url);

describe("flags", () => {
  const declared = {
    lock: flag.boolean("", true),
    out: flag.string("FILE", ""),
    var: flag.list("V", ""),
    jobs: flag.integer("", 10),
    wait: flag.duration(""),
    plain: flag.boolean(""),
  };
  const parse = (line) => parseArguments(declared, line.split(" "), new Set(["plain"]));

  it("take every spelling that Go does", () => {
    const { flags, args } = parse("-lock=F --out -x -var a=b --var=c= -jobs=3 -wait 1m1.5s");
    assert.deepEqual(flags, { lock: false, out: "-x", var: ["a=b", "c="], jobs: 3, wait: 61_500, plain: false });
    assert.deepEqual(args, []);
  });

  it("end at the first argument or at two dashes, apart from those allowed anywhere", () => {
    assert.deepEqual(parse("-lock false -out=x -plain").args, ["false", "-out=x"]);
    assert.deepEqual(parse("-- -plain").args, ["-plain"]);
    assert.deepEqual(parse("- -lock").args, ["-", "-lock"]);
  });

  it("say what is wrong", () => {
    assert.throws(() => parse("-lok"), /Did you mean "-lock"/);
    assert.throws(() => parse("-constructor"), /no flag -constructor/);
    assert.throws(() => parse("-out"), /needs a value/);
    assert.throws(() => parse("-jobs=many"), /whole number, not "many"/);
    assert.throws(() => parse("-wait=5"), /duration/);
    assert.throws(() => parse("-chdir=x"), /before the name of the command/);
  });
});

describe("the command line", () => {
  it("puts the environment's flags before the typed ones", async () => {
    const env = { TF_CLI_ARGS: "-no-color", TF_CLI_ARGS_state_list: "-id 'a b'" };
    assert.deepEqual(await readCommandLine(["-chdir=x", "state", "ls", "-id=c"], env), {
      chdir: "x",
      name: "state list",
      words: ["-id", "a b", "-no-color", "-id=c"],
      help: false,
    });
    await assert.rejects(readCommandLine(["plan"], { TF_CLI_ARGS: "'open" }), /Invalid TF_CLI_ARGS/);
  });

  it("suggests a command, and refuses one that Tufa lacks by name", async () => {
    await assert.rejects(readCommandLine(["aply"], {}), /Did you mean "apply"/);
    await assert.rejects(readCommandLine(["state", "lsit"], {}), /Did you mean "list"/);
    await assert.rejects(readCommandLine(["push"], {}), /no "push" command.*state push/);
  });

  it("completes commands, subcommands and flags", async () => {
    assert.deepEqual(await completions("tufa -chdir=x ap"), ["apply"]);
    assert.deepEqual(await completions("tufa state r"), ["replace-provider", "rm"]);
    assert.deepEqual(await completions("tufa plan -lock"), ["-lock", "-lock-timeout"]);
    assert.deepEqual(await completions("tufa apply "), []);
  });

  it("has help and a line in the manual for every command", async () => {
    const manual = readFileSync(new URL("docs/commands.md", root), "utf8");
    for (const [name, load] of COMMANDS) {
      const { default: command } = await load();
      const help = await helpText(name, command);
      for (const flagName of Object.keys(command.flags)) assert.ok(help.includes(`  -${flagName}`), flagName);
      assert.match(manual, new RegExp(`\`${name}[\` ]`));
    }
  });

  it("tells a bug from a failure of the system", () => {
    assert.equal(diagnosticsOf(new TypeError("x"))[0].summary, "Internal error");
    assert.match(diagnosticsOf(Object.assign(new Error("ENOSPC"), { syscall: "write" }))[0].summary, /system/);
  });

  it("knows the version of the package", () => {
    assert.equal(TUFA_VERSION, JSON.parse(readFileSync(new URL("package.json", root), "utf8")).version);
  });
});
