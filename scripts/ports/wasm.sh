# shellcheck shell=bash
# WebAssembly: the engine under WASI, and the npm package in Node and in Chromium.

# need_node: sets NODE to a command that runs relaxed SIMD, which Node has by default from 21 on.
need_node() {
    local version
    version=$(node -p 'parseInt(process.versions.node)' 2>/dev/null) || version=0
    if ((version < 20)); then
        need_conda "$PWD/.cache/node" nodejs=22
        export PATH=$PWD/.cache/node/bin:$PATH
    fi

    NODE=(node --no-warnings)
    if ((version == 20)); then
        NODE+=(--experimental-wasm-relaxed-simd)
    fi
}

# make_package FOLDER: adds the JavaScript, its types and the demo to the modules in FOLDER/dist.
make_package() {
    local folder=$1
    announce "Checking the types, and making $folder"

    rm -rf "$folder"/{src,types,demo}
    mkdir -p "$folder"
    cp -r bindings/web/{package.json,README.md,src,demo} LICENSE "$folder"
    cp models/vad/{vad.onnx,clip.wav} "$folder/demo"

    tsc -p bindings/web --outDir "$folder/types"
    tsc -p bindings/web/demo

    # A bundler copies a worklet's file, but not the files that it imports.
    esbuild bindings/web/src/worklet.js --bundle --format=esm --log-level=warning \
        --outfile="$folder/dist/worklet.js"
}

# check_package BUILD: installs the packed package in a project of its own, and tests it there.
check_package() {
    local folder=$PWD/$1 project
    need_python .venv requirements.txt
    announce "Testing the package that npm packs"
    python -m tests.ports.web.models "$folder/models"

    project=$(mktemp -d)
    cp -r tests/ports/web/{package.test.mjs,user.ts} "$folder/models" "$project"
    (
        cd "$folder" && rm -f runnel-web-*.tgz && npm pack --offline --silent ./web
        cd "$project" && echo '{"type": "module"}' >package.json
        npm install --offline --silent --no-audit --no-fund "$folder"/runnel-web-*.tgz
        tsc --noEmit --strict --target es2022 --module node16 user.ts
        "${NODE[@]}" --test-reporter=spec package.test.mjs
    )
    rm -r "$project"
}

check_sizes() {
    local module
    for module in "$@"; do
        echo "$module: $(wc -c <"$module") bytes, $(brotli -c "$module" | wc -c) with Brotli," \
            "$(gzip -9c "$module" | wc -c) with gzip"
        (($(wc -c <"$module") < 1500000)) || fail "$module is over 1.5 MB"
    done
}

lint_wasm() {
    lint_port "$1" runtime/os/was --extra-arg=-isystem/usr/include/wasm32-wasi
}

need_wasm_tools() {
    need_packages clang-19 lld-19 llvm-19 wasi-libc libclang-rt-19-dev-wasm32
    need_packages node-typescript esbuild
    need_node
}

port() {
    need_wasm_tools
    local wasi=("${NODE[@]}" scripts/ports/run_wasi.mjs)

    if [[ $1 == quick ]]; then
        build_port wasm-quick kernel_harness -DRUNNEL_KERNEL_TABLES=relaxed
        "${wasi[@]}" build-wasm-quick/tests/kernel_harness
        make_package build-wasm-quick/web
        lint_wasm build-wasm-quick
        return
    fi

    need_packages binaryen brotli chromium
    build_port wasm "runnel_web kernel_harness port_runner port_runner_simd128"
    make_package build-wasm/web
    check_sizes build-wasm/web/dist/*.wasm

    "${wasi[@]}" build-wasm/tests/kernel_harness
    drive_port clip,sizes,conformance,streams "${wasi[@]}" build-wasm/tests/port_runner
    drive_port clip,conformance,streams "${wasi[@]}" build-wasm/tests/port_runner_simd128
    check_package build-wasm
    check_compiled wasm
    lint_wasm build-wasm

    announce "Testing the demo in Chromium, whose screenshots are build-wasm/demo*.png"
    (cd build-wasm && "${NODE[@]}" --test-reporter=spec ../tests/ports/web/browser.test.mjs)
}
