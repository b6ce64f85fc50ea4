# What the scripts in this directory share. They run on Debian 12, and install what is missing.
# shellcheck shell=bash disable=SC2034

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=${EX_JOBS:-$(nproc)}
builds=${EX_BUILD_ROOT:-$PWD/build/ci}
tools=${EX_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/ex-tools}

# need_packages NAME...: Debian packages.
need_packages() {
    local name missing=() as_root=()
    for name in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_conda NAME PATH PACKAGE...: conda-forge packages in $tools/NAME, unless PATH is there.
need_conda() {
    [[ -e $tools/$1/$2 ]] && return
    command -v micromamba >/dev/null || { echo "$3 is installed with micromamba, which is not on PATH" >&2; exit 1; }
    micromamba create --yes --quiet --prefix "$tools/$1" --channel conda-forge "${@:3}"
}

need_basics() { need_packages g++-12 cmake make ninja-build catch2 libasio-dev libboost1.81-dev relacy-dev gdb python3 \
    qt6-base-dev qt6-qpa-plugins libx11-dev pkgconf git libssl-dev openssl libsqlite3-dev; }

# The benchmarks are built and linted, but not run.
need_benchmark_libraries() { need_packages libbenchmark-dev libtbb-dev; }

llvm=$tools/llvm22/bin
need_llvm() { need_conda llvm22 bin/clang-tidy clangxx=22 clang-tools=22 compiler-rt=22 actionlint; }

python_tools=$tools/python/bin
need_python_tools() { need_conda python bin/mkdocs python=3.12 ruff mypy mkdocs-material=9; }

# Mermaid draws the site's diagrams. Its makers publish it only as an npm package.
mermaid_version=11.17.2
mermaid=$tools/mermaid-$mermaid_version/package/dist/mermaid.min.js
need_mermaid() {
    [[ -e $mermaid ]] && return
    need_conda node bin/npm nodejs
    local folder=${mermaid%/package/*} archive
    mkdir -p "$folder"
    archive=$(cd "$folder" && PATH=$tools/node/bin:$PATH npm pack --silent "mermaid@$mermaid_version")
    tar -xzf "$folder/$archive" -C "$folder" package/dist/mermaid.min.js
    rm "$folder/$archive"
}

# configure NAME COMPILER [CMAKE OPTION...]
configure() {
    cmake -S . -B "$builds/$1" -G "${generator:-Ninja}" --log-level=WARNING -DCMAKE_CXX_COMPILER="$2" \
        -DEX_FULL_TESTS=ON -DEX_WARNINGS_AS_ERRORS=ON "${@:3}"
}

# build NAME [TARGET...]
build() { ninja -C "$builds/$1" --quiet -j "$jobs" -k 0 "${@:2}"; }

test_progress='^ +Start +[0-9]+: |Passed +[0-9.]+ sec$'

# .ci/run leaves these tests, their programs and the exercises to the stage gcc12_rest of .ci/matrix.
slow_tests='^header[.]|^model$|^gdb[.]|[.]flat_stack|^boost_asio$|^nvcc[.]|^simulated_'
slow_programs='test_model;gdb_program_O0;gdb_program_O2;standalone_flat_stack;portability_flat_stack_O2'
slow_programs+=';test_boost_asio;test_nvcc_host_code;test_nvcc_device;test_nvcc_example'
slow_programs+=';test_simulated_gpu;test_simulated_system;simulated_heat_diffusion'

# check NAME [CTEST OPTION...]
check() {
    ctest --test-dir "$builds/$1" -j "$jobs" --output-on-failure --no-tests=error "${@:2}" | grep -vE "$test_progress"
}

# sanitize NAME COMPILER SANITIZERS AREA...
sanitize() {
    local areas=("${@:4}")
    configure "$1" "$2" -DEX_SANITIZE="$3" -DCMAKE_CXX_FLAGS=-g1
    build "$1" "${areas[@]/#/test_}"
    check "$1" -R "^($(IFS='|' && echo "${areas[*]}"))$"
}

# tidy PATTERN: clang-tidy, and so clang's own warnings, on all the code. Most of its time goes on looking
# through the library again, so it does that only for the sources whose paths match.
tidy() {
    need_llvm
    need_benchmark_libraries
    configure tidy g++-12 -DEX_BUILD_BENCHMARKS=ON -DEX_WARNINGS_AS_ERRORS=OFF -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
        -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DEX_JOIN_TEST_FILES=ON
    local source for_gcc=(-fno-gnu-unique -ffold-simple-inlines --param=ggc-min-heapsize=524288)
    # The generated sources are the joined tests, which stand for their parts, and the docs' snippets.
    sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$builds/tidy/compile_commands.json" | sort -u | grep -v /snippets.cpp |
        while read -r source; do
            [[ $source =~ $1 ]] && printf -- '--extra-arg=--no-' || printf -- '--extra-arg=--'
            printf 'system-header-prefix=ex/\n%s\n' "$source"
        done |
        xargs -d '\n' -n 2 -P "$jobs" "$llvm/clang-tidy" -p "$builds/tidy" --config-file .clang-tidy --quiet \
            --extra-arg=-Wno-unknown-warning-option "${for_gcc[@]/#/--removed-arg=}"
}

# run_stages STAGE...: calls each stage_STAGE. A failed stage does not hide the ones after it.
run_stages() {
    local stage began status summary="" failed=0
    for stage in "$@"; do
        declare -F "stage_$stage" >/dev/null || {
            echo "No stage is called $stage. There are: $(compgen -A function stage_ | cut -c7- | xargs)" >&2
            exit 2
        }
    done
    for stage in "$@"; do
        echo "=== $stage"
        began=$SECONDS
        set +e  # not `if` or `||`, which would turn -e off inside the stage
        (set -e && "stage_$stage")
        status=$?
        set -e
        if ((status == 0)); then status=ok; else status=FAILED failed=1; fi
        summary+=$(printf '\n%-22s %-6s %4d s' "$stage" "$status" $((SECONDS - began)))
    done
    echo "=== summary$summary"
    return $failed
}
