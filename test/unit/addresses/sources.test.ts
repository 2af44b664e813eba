import assert from "node:assert/strict";
import { test } from "node:test";
import { formatModuleSource, parseModuleSource } from "../../../src/addresses/module-source.ts";
import { parseProviderSource } from "../../../src/addresses/provider-source.ts";
import { TufaError } from "../../../src/diagnostics/diagnostic.ts";

test("module sources have one canonical form", () => {
  const cases = {
    "./a/../b/": "./b",
    ".\\a\\b": "./a/b",
    "./../a": "../a",
    "Acme/VPC/aws//modules/x/": "registry.opentofu.org/Acme/VPC/aws//modules/x",
    "Example.COM:443/a/b/c": "example.com/a/b/c",
    "github.com/acme/repo": "git::https://github.com/acme/repo.git",
    "github.com/acme/repo/a//b?ref=x/y": "git::https://github.com/acme/repo.git//a/b?ref=x/y",
    "bitbucket.org/acme/repo": "git::https://bitbucket.org/acme/repo.git",
    "git@example.com:acme/repo.git//a?ref=v1": "git::ssh://git@example.com/acme/repo.git//a?ref=v1",
    "git::git@example.com:acme/repo.git": "git::ssh://git@example.com/acme/repo.git",
    "bucket.s3-eu-west-1.amazonaws.com/m.zip": "s3::https://s3-eu-west-1.amazonaws.com/bucket/m.zip",
    "www.googleapis.com/storage/v1/b/m.zip": "gcs::https://www.googleapis.com/storage/v1/b/m.zip",
    "https://example.com/m.zip//a?x=//y": "https://example.com/m.zip//a?x=//y",
    "/abs/dir": "file:///abs/dir",
  };
  for (const [given, canonical] of Object.entries(cases)) {
    assert.equal(formatModuleSource(parseModuleSource(given)), canonical);
    assert.equal(formatModuleSource(parseModuleSource(canonical)), canonical);
  }
});

test("malformed module sources are refused", () => {
  for (const text of [
    "",
    "m",
    "a/b",
    "github.com/acme",
    "a/b/c//../x",
    "https://x.test/m//a/../..",
    "git::--upload-pack=x",
  ]) {
    assert.throws(() => parseModuleSource(text), TufaError, text);
  }
});

test("provider sources are qualified and lower-cased", () => {
  assert.equal(parseProviderSource("AWS"), "registry.opentofu.org/hashicorp/aws");
  assert.equal(parseProviderSource("Example.com:8443/Acme/a-b"), "example.com:8443/acme/a-b");
  assert.equal(parseProviderSource("./lib/../x.provider.ts"), "tufa.invalid/typescript/x");
  for (const text of ["", "a//b", "a/b/c/d", "a/b_c", "a/-b", "../a/b", "a/terraform-provider-b", "ho st/a/b"]) {
    assert.throws(() => parseProviderSource(text), TufaError, text);
  }
});
