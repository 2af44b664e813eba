import { split } from "shlex";
import { successful } from "../../net/json.ts";
import { runProgram } from "../../support/run-program.ts";
import { entriesOf, member, requiredString, stringMember, tryParseJson } from "../../support/untrusted-json.ts";
import { readText } from "../credentials.ts";
import { awsProof } from "./aws-proof.ts";
import { CREDENTIALS, type SignIn } from "./tokens.ts";

const ALLOW_EXECUTABLES = "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES";
const EXECUTABLE_TIMEOUT_MS = 30_000;

/** The other party's proof of identity, from where an external account's `credential_source` says. */
export async function subjectToken(signIn: SignIn, file: unknown): Promise<string> {
  const source = member(file, "credential_source");
  if (member(source, "executable")) return executableToken(signIn, file, member(source, "executable"));
  if (member(source, "environment_id") === "aws1")
    return awsProof(signIn.settings, source, requiredString(file, "audience", CREDENTIALS));
  const text = await sourceText(signIn, source);
  const format = member(source, "format");
  if (stringMember(format, "type") !== "json") return text;
  const field = requiredString(format, "subject_token_field_name", CREDENTIALS);
  return requiredString(tryParseJson(text), field, "what the credential source gave");
}

async function sourceText({ settings, client }: SignIn, source: unknown): Promise<string> {
  const [file, url] = [stringMember(source, "file"), stringMember(source, "url")];
  if (file) return readText(settings.resolve(file));
  if (member(source, "certificate")) {
    throw new Error("unlike OpenTofu and Terraform, Tufa cannot prove a Google external account with a certificate");
  }
  if (!url || member(source, "environment_id")) {
    throw new Error("a Google external account must take its token from a file, a URL, a program or AWS");
  }
  const headers = Object.fromEntries(
    entriesOf(member(source, "headers")).map(([name, value]) => [name, String(value)]),
  );
  const { body } = successful(await client.send(new URL(url), { method: "GET", headers }));
  return body.toString().trim();
}

async function executableToken({ settings }: SignIn, file: unknown, executable: unknown): Promise<string> {
  if (settings.variable(ALLOW_EXECUTABLES) !== "1") {
    throw new Error(`${CREDENTIALS} names a program, which is run only if ${ALLOW_EXECUTABLES} is 1`);
  }
  const { dir, env } = settings.surroundings;
  const impersonated = /([^/]+):generateAccessToken$/.exec(
    stringMember(file, "service_account_impersonation_url") ?? "",
  );
  const described = {
    GOOGLE_EXTERNAL_ACCOUNT_AUDIENCE: stringMember(file, "audience"),
    GOOGLE_EXTERNAL_ACCOUNT_TOKEN_TYPE: stringMember(file, "subject_token_type"),
    GOOGLE_EXTERNAL_ACCOUNT_IMPERSONATED_EMAIL: impersonated?.[1],
    GOOGLE_EXTERNAL_ACCOUNT_OUTPUT_FILE: stringMember(executable, "output_file"),
    GOOGLE_EXTERNAL_ACCOUNT_INTERACTIVE: "0",
  };
  const command = split(requiredString(executable, "command", CREDENTIALS));
  const timeout = Number(member(executable, "timeout_millis")) || EXECUTABLE_TIMEOUT_MS;
  const answer = tryParseJson(await runProgram(command, { dir, env: { ...env, ...described }, timeout }));
  if (member(answer, "success") !== true) {
    throw new Error(`${command[0]} gave no token: ${stringMember(answer, "message") ?? "it did not say why"}`);
  }
  return stringMember(answer, "saml_response") ?? requiredString(answer, "id_token", `the answer of ${command[0]}`);
}
