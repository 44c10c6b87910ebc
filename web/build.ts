// Usage: node build.ts PACK LICENCES
// Bundles the page into the one file that src/server/page/files.cc embeds.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gzipSync } from "node:zlib";

import { build, type Metafile } from "esbuild";

function licencesOf({ inputs }: Metafile): string {
  const folders = Object.keys(inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = [...new Set(folders)].sort().map((folder) => {
    const read = (name: string) => readFileSync(join(folder, name), "utf8");
    const facts = JSON.parse(read("package.json")) as Record<
      "name" | "version" | "license",
      string
    >;
    const texts = readdirSync(folder).filter((name) => /^(un)?licen[cs]e/i.test(name));
    return [`${facts.name} ${facts.version}: ${facts.license}`, ...texts.map(read)].join("\n\n");
  });
  return notices.join(`\n\n${"-".repeat(80)}\n\n`);
}

// The chunks that the first screen needs are asked for at once, and not one after another.
function headOf({ outputs }: Metafile): string {
  const entry = Object.entries(outputs).find(([, file]) => file.entryPoint === "src/main.tsx");
  if (!entry?.[1].cssBundle) throw new Error("The bundle has no entry, or no style sheet");
  const url = (path: string) => `/ui/assets/${basename(path)}`;
  return [
    `<link rel="stylesheet" href="${url(entry[1].cssBundle)}" />`,
    ...entry[1].imports
      .filter(({ kind }) => kind === "import-statement")
      .map(({ path }) => `<link rel="modulepreload" href="${url(path)}" />`),
    `<script type="module" src="${url(entry[0])}"></script>`,
  ].join("\n");
}

const [pack, licences] = process.argv.slice(2);
if (!pack || !licences) throw new Error("Usage: node build.ts PACK LICENCES");

const { outputFiles, metafile } = await build({
  entryPoints: ["src/main.tsx"],
  outdir: "assets",
  entryNames: "[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  target: ["chrome123", "firefox121", "safari17.5"],
  minify: true,
  legalComments: "none",
  metafile: true,
  write: false,
  logLevel: "warning",
});

const notices = licencesOf(metafile);
const page = readFileSync("src/index.html", "utf8").replace("<!-- assets -->", headOf(metafile));
const files: [string, Uint8Array][] = [
  ["index.html", Buffer.from(page)],
  ["icon.svg", readFileSync("src/icon.svg")],
  ["licences.txt", Buffer.from(notices)],
  ...outputFiles.map(({ path, contents }): [string, Uint8Array] => [
    `assets/${basename(path)}`,
    contents,
  ]),
];
const entry = (name: string, bytes: Uint8Array) => [
  Buffer.from(`${name}\n${bytes.length}\n`),
  bytes,
];
mkdirSync(dirname(pack), { recursive: true });
writeFileSync(licences, notices);
writeFileSync(
  pack,
  Buffer.concat(
    files.flatMap(([name, bytes]) => [
      ...entry(name, bytes),
      ...entry(`${name}.gz`, gzipSync(bytes)),
    ]),
  ),
);
