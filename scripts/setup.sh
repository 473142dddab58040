# shellcheck shell=bash
# Installing what a command of ./dev needs, and building.

readonly BUILD_PACKAGES=(
    gcc libc6-dev cmake ninja-build pkg-config protobuf-c-compiler libprotobuf-c-dev
    libopenblas-dev libcjson-dev libzip-dev libsndfile1-dev libpcre2-dev
    libyaml-dev libpng-dev libjpeg-dev libtiff-dev libavformat-dev libswscale-dev libutf8proc-dev
    libcsv-dev opencl-c-headers
)
readonly TEST_PACKAGES=(g++ libcunit1-dev locales lv2-dev lilv-utils python3-dev)
readonly ARM_TOOLS=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
readonly ARM_LIBRARIES=(
    libprotobuf-c-dev libopenblas-dev libcjson-dev libzip-dev libsndfile1-dev
    libpcre2-dev libyaml-dev libpng-dev libjpeg-dev libutf8proc-dev libcsv-dev libcunit1-dev
)
# These are loaded on first use, so a build needs their headers and none of what they depend on.
readonly ARM_HEADERS=(libavformat-dev libavcodec-dev libavutil-dev libswscale-dev libtiff-dev)
readonly SOUND_TOOLS=(ffmpeg)
readonly OPENCL_DRIVER=(ocl-icd-libopencl1 pocl-opencl-icd)
readonly PYTHON_PACKAGES=(python3 python3-dev python3-venv)
readonly C_FOLDERS=(
    include runtime ops compiler codegen eager devices loaders pipeline cli bindings python
    examples tests bench
)
readonly TEST_OPTIONS=(-DRUNNEL_BUILD_TESTS=ON -DRUNNEL_WERROR=ON)

# Progress goes to stderr, so that stdout holds only a command's results.
announce() {
    printf '\n==> %s\n' "$*" >&2
}

fail() {
    printf 'dev: %s\n' "$*" >&2
    exit 1
}

need_packages() {
    if ! command -v apt-get >/dev/null; then
        announce "Without apt-get, make sure that you have what Debian calls: $*"
        return
    fi

    local package missing=()
    for package in "$@"; do
        if [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return
    fi

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi

    announce "Installing ${missing[*]}"
    "${apt[@]}" update >&2
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# need_python FOLDER REQUIREMENTS: puts an environment with those requirements first on PATH.
need_python() {
    local folder=${RUNNEL_VENV:-$PWD/$1} requirements=$2

    if [[ -z ${RUNNEL_VENV:-} ]] && ! cat requirements*.txt | cmp -s - "$folder/installed"; then
        need_packages "${PYTHON_PACKAGES[@]}"
        announce "Installing $requirements into $1"
        python3 -m venv "$folder"
        "$folder/bin/python" -m pip install -q --disable-pip-version-check -r "$requirements" >&2
        cat requirements*.txt >"$folder/installed"
    fi

    [[ -x $folder/bin/python ]] || fail "$folder is not a Python environment"
    export PATH=$folder/bin:$PATH ORT_DISABLE_TELEMETRY=1 OPENVINO_TELEMETRY_OPTOUT=1
}

# need_conda FOLDER PACKAGE ...
need_conda() {
    local folder=$1
    shift
    if [[ -f $folder/installed && $(<"$folder/installed") == "$*" ]]; then
        return
    fi

    command -v micromamba >/dev/null ||
        fail "install micromamba (https://mamba.readthedocs.io), which fetches this from conda-forge: $*"

    announce "Installing $* into $folder"
    rm -rf "$folder"
    micromamba create -qy -p "$folder" -c conda-forge --override-channels "$@" >&2
    echo "$*" >"$folder/installed"
}

# need_arm_libraries ROOT: unpacks Debian's arm64 packages there. Installing them beside the host's
# could upgrade its C library, so apt gets lists of its own and an empty record of what is installed.
need_arm_libraries() {
    local root=$1 package wanted="${ARM_LIBRARIES[*]} ${ARM_HEADERS[*]}"
    if [[ -f $root/installed && $(<"$root/installed") == "$wanted" ]]; then
        return
    fi

    announce "Unpacking arm64 libraries into $root"
    rm -rf "$root"
    mkdir -p "$root"/apt/{lists,archives}/partial
    local apt=(
        apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$root/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$root/apt"
        -o APT::Sandbox::User="$(id -un)"
    )
    "${apt[@]}" update >&2
    "${apt[@]}" install -y --download-only --no-install-recommends "${ARM_LIBRARIES[@]}" >&2
    (cd "$root/apt/archives" && "${apt[@]}" download "${ARM_HEADERS[@]}" >&2)

    for package in "$root"/apt/archives/*.deb; do
        dpkg -x "$package" "$root"
    done
    rm -r "$root/apt"

    # Links to absolute paths would lead to the host's files.
    find "$root" -lname '/*' -printf '%l\0%p\0' | while IFS= read -rd '' target && IFS= read -rd '' link; do
        ln -sfn "$root$target" "$link"
    done
    echo "$wanted" >"$root/installed"
}

# build FOLDER TARGET [CMAKE_OPTION ...]
build() {
    local folder=$1 target=$2
    shift 2

    # As a variable, the generator is only a default: a folder made with another keeps working.
    if command -v ninja >/dev/null; then
        export CMAKE_GENERATOR=Ninja
    fi

    announce "Building $folder"
    cmake -S . -B "$folder" --log-level=WARNING -DCMAKE_BUILD_TYPE=Release "$@" >&2
    cmake --build "$folder" --target "$target" --parallel "$(nproc)" >&2
}
