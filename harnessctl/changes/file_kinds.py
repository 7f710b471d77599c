"""What a file's name says about it."""

from posixpath import basename, splitext

# Git's built-in diff driver for each language; `default` finds unindented definitions.
_DRIVERS = {
    "bash": ".sh .bash .zsh .ksh",
    "cpp": ".c .h .cc .cpp .cxx .hh .hpp .hxx .cu .ino",
    "csharp": ".cs",
    "css": ".css .scss .less",
    "elixir": ".ex .exs",
    "fortran": ".f .f90 .f95",
    "golang": ".go",
    "java": ".java .groovy .gradle",
    "kotlin": ".kt .kts",
    "objc": ".m .mm",
    "perl": ".pl .pm",
    "php": ".php .phtml",
    "python": ".py .pyi .pyw .pyx",
    "ruby": ".rb .rake .gemspec",
    "rust": ".rs",
    "default": ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .swift .scala .dart .lua .r .jl .hs .ml"
    " .erl .clj .zig .nim .sol .tf .sql .proto .ps1 .psm1 .bat .cmd .vb .fs",
}
DIFF_DRIVERS = {suffix: driver for driver, suffixes in _DRIVERS.items() for suffix in suffixes.split()}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LOCKS = _words(
    "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock uv.lock"
    " poetry.lock pdm.lock pipfile.lock pylock.toml pixi.lock conda-lock.yml cargo.lock go.sum go.work.sum"
    " gemfile.lock composer.lock mix.lock pubspec.lock podfile.lock package.resolved packages.lock.json"
    " gradle.lockfile flake.lock .terraform.lock.hcl chart.lock renv.lock module.bazel.lock"
)


def suffix(path: str) -> str:
    return splitext(path)[1].lower()


def is_lock_file(path: str) -> bool:
    return basename(path).lower() in _LOCKS
