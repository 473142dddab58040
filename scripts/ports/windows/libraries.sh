# shellcheck shell=bash
# Builds for Windows, from Debian's sources, the libraries that cards and the command need. Those
# that Linux loads on first use become DLLs. The rest are static, so that runnel.exe stands alone.

readonly PREFIX=$PWD/.cache/windows
readonly WINDOWS_CC=(clang-19 --target=x86_64-w64-mingw32 -D_UCRT -D__MSVCRT_VERSION__=0xE00)

# describe NAME FLAGS: writes the file for pkg-config of the static library libNAME.a.
describe() {
    mkdir -p "$PREFIX/lib/pkgconfig"
    printf '%s\n' "Name: $1" "Description: $1" "Version: 0" "Cflags: -I$PREFIX/include $2" \
        "Libs: -L$PREFIX/lib -l${1#lib}" >"$PREFIX/lib/pkgconfig/$1.pc"
}

# compile_one NAME SOURCE HEADER FLAGS: for a library that is one file.
compile_one() {
    local name=$1 source=$2 header=$3 flags=$4
    mkdir -p "$PREFIX"/{include,lib,objects}
    # shellcheck disable=SC2086
    "${WINDOWS_CC[@]}" -O2 -w $flags -I"$(dirname "$header")" -c "$source" -o "$PREFIX/objects/$name.o"
    x86_64-w64-mingw32-ar rcs "$PREFIX/lib/$name.a" "$PREFIX/objects/$name.o"
    cp "$header" "$PREFIX/include"
    describe "$name" "$flags"
}

# install_with_cmake PACKAGE [CMAKE_OPTION ...]
install_with_cmake() {
    local package=$1 folder=$PREFIX/objects/$1
    shift
    cmake -S "$SOURCES/$package" -B "$folder" -G Ninja -Wno-dev --log-level=WARNING \
        --toolchain "$PWD/cmake/ports/windows.cmake" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_C_FLAGS_RELEASE="-O2 -w -DNDEBUG -Wno-incompatible-function-pointer-types" -DCMAKE_INSTALL_PREFIX="$PREFIX" \
        -DCMAKE_INSTALL_LIBDIR:STRING=lib -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_MESSAGE=NEVER \
        -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_COMPILER_WORKS=ON \
        -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF --no-warn-unused-cli "$@"
    cmake --build "$folder" --target install --parallel "$(nproc)"
}

install_cjson() {
    compile_one libcjson "$SOURCES"/cjson/cJSON.{c,h} -DCJSON_HIDE_SYMBOLS
}

install_utf8proc() {
    compile_one libutf8proc "$SOURCES"/utf8proc/utf8proc.{c,h} -DUTF8PROC_STATIC
}

install_libcsv() {
    compile_one libcsv "$SOURCES"/libcsv/{libcsv.c,csv.h} ""
}

install_libyaml() {
    install_with_cmake libyaml
    describe yaml -DYAML_DECLARE_STATIC
    mv "$PREFIX"/lib/pkgconfig/yaml{,-0.1}.pc
}

install_pcre2() {
    install_with_cmake pcre2 -DPCRE2_SUPPORT_JIT=ON -DPCRE2_BUILD_{PCRE2GREP,TESTS}=OFF
    describe libpcre2-8 -DPCRE2_STATIC
}

install_zlib() {
    local folder=$PREFIX/objects/zlib
    mkdir -p "$folder"
    (cd "$folder" && "${WINDOWS_CC[@]}" -O2 -w -c "$SOURCES"/zlib/*.c)
    x86_64-w64-mingw32-ar rcs "$PREFIX/lib/libz.a" "$folder"/*.o
    cp "$SOURCES"/zlib/{zlib,zconf}.h "$PREFIX/include"
    describe z ""
    mv "$PREFIX"/lib/pkgconfig/z{,lib}.pc
}

install_libzip() {
    install_with_cmake libzip -DBUILD_{TOOLS,REGRESS,EXAMPLES,DOC}=OFF \
        -DENABLE_{BZIP2,LZMA,ZSTD,COMMONCRYPTO,GNUTLS,MBEDTLS,OPENSSL,WINDOWS_CRYPTO}=OFF
    describe libzip -DZIP_STATIC
    echo "Requires: zlib" >>"$PREFIX/lib/pkgconfig/libzip.pc"
}

install_libpng1.6() {
    install_with_cmake libpng1.6 -DPNG_{SHARED,TESTS,EXECUTABLES}=OFF
    rm -f "$PREFIX/lib/pkgconfig/libpng.pc"
    describe libpng ""
    echo "Requires: zlib" >>"$PREFIX/lib/pkgconfig/libpng.pc"
}

install_libjpeg-turbo() {
    install_with_cmake libjpeg-turbo -DENABLE_SHARED=OFF -DWITH_{SIMD,TURBOJPEG}=OFF
}

install_libogg() {
    install_with_cmake libogg -DINSTALL_DOCS=OFF
}

install_libvorbis() {
    install_with_cmake libvorbis
}

install_opus() {
    # Release 1.3.1 lacks this file, which only chooses a default.
    touch "$SOURCES/opus/opus_buildtype.cmake"
    install_with_cmake opus -DOPUS_{STACK_PROTECTOR,FORTIFY_SOURCE}=OFF -DOPUS_DISABLE_INTRINSICS=ON
}

install_flac() {
    install_with_cmake flac -DBUILD_{CXXLIBS,PROGRAMS,EXAMPLES,DOCS}=OFF -DINSTALL_MANPAGES=OFF \
        -DWITH_{ASM,STACK_PROTECTOR,FORTIFY_SOURCE}=OFF
}

install_libsndfile() {
    install_with_cmake libsndfile -DBUILD_{PROGRAMS,EXAMPLES,REGTEST}=OFF -DENABLE_{MPEG,CPACK}=OFF \
        -DCMAKE_C_FLAGS_RELEASE="-O2 -w -DNDEBUG -DFLAC__NO_DLL"
    describe sndfile ""
    echo "Requires: flac vorbisenc vorbis ogg opus" >>"$PREFIX/lib/pkgconfig/sndfile.pc"
}

install_tiff() {
    install_with_cmake tiff -DBUILD_SHARED_LIBS=ON -D{cxx,tiff-{tools,tests,contrib,docs}}=OFF
}

# Only what the command reads, all of which is under the LGPL.
install_ffmpeg() {
    local folder=$PREFIX/objects/ffmpeg
    local containers=aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,flv,gif,ivf,matroska,mov,mp3,mpegps
    containers+=,mpegts,mpegvideo,ogg,w64,wav,wv,yuv4mpegpipe
    local sound=aac,ac3,alac,amrnb,amrwb,eac3,flac,mp2float,mp3float,opus,'pcm_*',vorbis,wavpack
    local pictures=bmp,gif,h264,hevc,mjpeg,mpeg1video,mpeg2video,mpeg4,png,rawvideo,vp8,vp9,webp
    local parsers=aac,ac3,flac,gif,h264,hevc,mjpeg,mpeg4video,mpegaudio,mpegvideo,opus,vorbis,vp8,vp9

    mkdir -p "$folder"
    env --chdir="$folder" "$SOURCES/ffmpeg/configure" --quiet --prefix="$PREFIX" \
        --target-os=mingw32 --arch=x86_64 --cross-prefix=x86_64-w64-mingw32- \
        --cc="${WINDOWS_CC[*]}" --optflags="-O2 -w" --extra-cflags="-I$PREFIX/include" \
        --extra-ldflags="-fuse-ld=lld -static-libgcc -lucrt -L$PREFIX/lib" \
        --disable-{everything,autodetect,programs,doc,debug,network,static,asm,avdevice,avfilter} \
        --enable-{shared,zlib,w32threads} --enable-demuxer="$containers" \
        --enable-decoder="$sound,$pictures" --enable-parser="$parsers"
    make -s -C "$folder" -j"$(nproc)" install-{libs,headers}
}

# need_windows_libraries PACKAGE ...: installs each under $PREFIX, in this order.
need_windows_libraries() {
    local package
    need_sources "$@"
    for package in "$@"; do
        if [[ ! -f $PREFIX/installed/$package ]]; then
            announce "Building $package for Windows"
            "install_$package" >&2
            mkdir -p "$PREFIX/installed"
            touch "$PREFIX/installed/$package"
        fi
    done
}
