# shellcheck shell=bash
# `./dev port`, and what the ports share. Each has a file in ports/, and a preset of the same name.

readonly SOURCES=$PWD/.cache/sources

# need_sources PACKAGE ...: unpacks Debian's source of each into $SOURCES/PACKAGE. apt gets lists of
# its own, so the machine's stay as they are.
need_sources() {
    local package missing=()
    for package in "$@"; do
        [[ -d $SOURCES/$package ]] || missing+=("$package")
    done
    if ((${#missing[@]} == 0)); then
        return
    fi

    need_packages dpkg-dev
    announce "Unpacking the source of ${missing[*]}"
    local work=$SOURCES/apt
    rm -rf "$work"
    mkdir -p "$work"/{lists/partial,parts}
    find /etc/apt -maxdepth 2 \( -name sources.list -o -name debian.sources \) -print0 |
        while IFS= read -rd '' list; do
            sed -E 's/^(Types: )?deb( |$)/\1deb-src\2/' "$list" >"$work/parts/${list##*/}"
        done

    local apt=(
        apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/parts"
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)"
    )
    "${apt[@]}" update >&2

    # Some mirrors list the source of a security update, but hold only that of the release.
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    apt=(env --chdir="$work" "${apt[@]}" source --download-only)
    for package in "${missing[@]}"; do
        "${apt[@]}" "$package" >&2 || "${apt[@]}" "$package/$release" >&2
        dpkg-source --no-copy -q --extract "$work/$package"_*.dsc "$work/$package" >&2 2>&1
        mv "$work/$package" "$SOURCES"
    done
    rm -r "$work"
}

# build_port PRESET[-VARIANT] TARGETS [CMAKE_OPTION ...]: builds in build-PRESET[-VARIANT]. Spaces
# part the targets, which may include those of cmake/port_tests.cmake.
build_port() {
    local name=$1 preset=$1 targets
    [[ -f cmake/ports/$preset.cmake ]] || preset=${preset%-*}
    read -ra targets <<<"$2"
    shift 2

    need_sources protobuf-c cunit
    announce "Building build-$name"
    cmake --preset "$preset" -B "build-$name" --log-level=WARNING -DRUNNEL_WERROR=ON \
        -DFETCHCONTENT_SOURCE_DIR_PROTOBUF_C="$SOURCES/protobuf-c" \
        -DRUNNEL_CUNIT_SOURCE="$SOURCES/cunit" "$@" >&2
    cmake --build "build-$name" --target "${targets[@]}" --parallel "$(nproc)" >&2
}

# build_quickly PRESET-VARIANT TARGETS [CMAKE_OPTION ...]: the same without optimizing.
build_quickly() {
    build_port "$1" "$2" -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O0 "${@:3}"
}

# drive_port CHECKS COMMAND ...: COMMAND starts a build of port_runner. See tests/ports/drive.py.
drive_port() {
    need_python .venv requirements.txt
    announce "Checking $1"
    python -m tests.ports.drive "$@"
}

# check_compiled TARGETS [SEEDS]: builds what `runnel compile` writes for each target, and runs it.
check_compiled() {
    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build runnel
    build build whole_engine "${TEST_OPTIONS[@]}"

    announce "Running compiled models for $1"
    RUNNEL_TARGETS=$1 RUNNEL_TARGET_SEEDS=${2:-8} python -m pytest -q -rP --numprocesses auto \
        tests/codegen/{targets,engine}_test.py
}

# lint_port FOLDER PATTERN [CLANG_TIDY_OPTION ...]: lints what that build compiles under PATTERN.
lint_port() {
    local folder=$1 pattern=$2
    shift 2

    need_packages clang-tidy
    announce "Running clang-tidy on $folder"
    built_files "$folder" "$pattern" | tidy "$folder" "$@"
}

# The file of a port defines `port SCOPE`. SCOPE is "quick" for the part that CI runs, or "all".
command_port() {
    local name=${1:-} scope=${2:-all} names=(scripts/ports/*.sh)
    names=("${names[@]##*/}")
    if [[ ! -f scripts/ports/$name.sh || ! $scope =~ ^(all|quick)$ || $# -gt 2 ]]; then
        fail "use ./dev port NAME [quick], where NAME is one of: ${names[*]%.sh}"
    fi

    need_packages cmake ninja-build pkg-config protobuf-c-compiler
    # shellcheck source=/dev/null
    source "scripts/ports/$name.sh"
    port "$scope"
}
