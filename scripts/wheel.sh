# shellcheck shell=bash
# The command of ./dev that builds a wheel for other machines.

# As in the wheels of NumPy and of ONNX Runtime: Debian 10, Ubuntu 20.04, RHEL 8 and all since.
readonly WHEEL_GLIBC=2.28

# The wheel takes the libraries of BUILD_PACKAGES as they are, and auditwheel refuses any that needs
# a newer C library. Those that do in Debian 12 are replaced with these builds from conda-forge.
declare -rA WHEEL_REPLACEMENTS=([libpng-dev]=libpng [libsndfile1-dev]=libsndfile [libzip-dev]=libzip)

# It uses the system's copy of these. All but the first are only loaded when needed.
readonly WHEEL_LEFT_OUT=(libc6-dev libopenblas-dev libavformat-dev libswscale-dev libtiff-dev)

# gather_licenses CONDA_FOLDER FOLDER: those of the libraries that the wheel may come to hold.
gather_licenses() {
    local libraries=$1 folder=$2 package
    rm -rf "$folder"
    mkdir -p "$folder"

    for package in "${BUILD_PACKAGES[@]}"; do
        if [[ $package == lib*-dev && ! -v WHEEL_REPLACEMENTS[$package] &&
            " ${WHEEL_LEFT_OUT[*]} " != *" $package "* ]]; then
            cp "/usr/share/doc/$package/copyright" "$folder/${package%-dev}"
        fi
    done
    cp /usr/share/common-licenses/LGPL-2.1 "$folder"

    sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$libraries"/conda-meta/*.json |
        while read -r package; do
            if [[ -d $package/info/licenses ]]; then
                cp -r "$package/info/licenses" "$folder/${package##*/}"
            fi
        done
}

command_wheel() {
    need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
    need_python .venv-wheel requirements-wheel.txt

    local machine work=$PWD/.cache/wheel
    machine=$(uname -m)
    local platform=linux-${machine/x86_64/64}
    need_conda "$work/compiler" "gcc_impl_$platform=12" "sysroot_$platform=$WHEEL_GLIBC"
    need_conda "$work/libraries" "${WHEEL_REPLACEMENTS[@]}"
    gather_licenses "$work/libraries" "$work/licenses"

    # CMake looks under this root first, so the replacements hide the system's libraries.
    local overlay=$work/overlay
    mkdir -p "$overlay/usr/lib"
    ln -sfn "$work/libraries/lib" "$overlay/usr/lib/$machine-linux-gnu"

    announce "Building the wheel against glibc $WHEEL_GLIBC"
    rm -f "$work"/bare/*.whl dist/runnel-*.whl

    # The system's headers come last, so they supply only what the old C library lacks.
    CC=$work/compiler/bin/$machine-conda-linux-gnu-gcc \
        CFLAGS="-idirafter /usr/include -idirafter /usr/include/$machine-linux-gnu" \
        LDFLAGS="-Wl,-rpath-link,$work/libraries/lib" \
        PKG_CONFIG_PATH=$work/libraries/lib/pkgconfig \
        python -m pip wheel -q --disable-pip-version-check --no-deps -w "$work/bare" . \
        --config-settings=build-dir="$work/build" \
        --config-settings=cmake.define.CMAKE_FIND_ROOT_PATH="$overlay" \
        --config-settings=cmake.define.CMAKE_LIBRARY_ARCHITECTURE="$machine-linux-gnu" \
        --config-settings=cmake.define.RUNNEL_BUILD_CLI=ON \
        --config-settings=cmake.define.RUNNEL_WERROR=ON \
        --config-settings=cmake.define.RUNNEL_PCRE2=link \
        --config-settings=cmake.define.RUNNEL_UTF8PROC=link \
        --config-settings=cmake.define.RUNNEL_WHEEL_LICENSES="$work/licenses" >&2

    announce "Copying the libraries that it needs into it"
    LD_LIBRARY_PATH=$work/libraries/lib auditwheel repair -w dist --only-plat \
        --plat "manylinux_${WHEEL_GLIBC/./_}_$machine" "$work"/bare/*.whl >&2
    ls dist/*.whl
}
