# shellcheck shell=bash
# The commands of ./dev that check and format the code.

# over_c_files COMMAND ...: runs it with every C source, header and kernel as further arguments.
over_c_files() {
    find "${C_FOLDERS[@]}" \( -name '*.[ch]' -o -name '*.cl' \) -print0 | xargs -0 "$@"
}

# tidy FOLDER [OPTION ...]: runs clang-tidy, with that build's commands, on the files that stdin lists.
# Each file gets a process of its own. The analyzer keeps pointers into the first file's names,
# so in a later file it misses va_start, or now and then takes another function for it.
tidy() {
    xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy --quiet -p "$@" 2>&1 |
        sed '/^[0-9]* warnings\? generated\.$/d'
}

# built_files FOLDER PATTERN: the sources that the build compiles, whose paths start as the regular
# expression PATTERN does.
built_files() {
    sed -nE "s#^ *\"file\": \"$PWD/(.*)\",?\$#\1#p" "$1/compile_commands.json" | grep -E "^($2)" | sort -u
}

command_lint() {
    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" clang-format clang-tidy shellcheck
    need_python .venv requirements.txt

    announce "Checking the formatting, the scripts and the Python code"
    over_c_files clang-format --dry-run --Werror
    shellcheck --external-sources --check-sourced dev .ci/run {scripts,cmake}/ports/*.sh
    ruff format --check .
    ruff check .
    mypy --exclude '^(tests|build[^/]*)/' .

    # clang-tidy needs the compile commands, and the sources that the build generates.
    build build runnel_static "${TEST_OPTIONS[@]}"

    # Each port lints the files that only it can compile.
    announce "Running clang-tidy"
    {
        find "${C_FOLDERS[@]}" -name '*.c' -not -path '*/os/*' -not -path 'tests/ports/*'
        built_files build '.*/os/|tests/ports/'
    } | tidy build
}

command_format() {
    need_packages "${BUILD_PACKAGES[@]}" clang-format
    need_python .venv requirements.txt

    over_c_files clang-format -i
    ruff check --quiet --select I --fix .
    ruff format .

    build build runnel
    local manual table fence='```'
    manual=$(sed "/^${fence}text$/q" docs/operators.md)
    table=$(build/runnel ops)
    printf '%s\n' "$manual" "$table" "$fence" >docs/operators.md
}
