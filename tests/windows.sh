#!/bin/sh
# Runs the compiler, the cpu device and the C export as Windows programs, under Wine.
# It needs micromamba, and Debian's wine and gcc-mingw-w64-x86-64. The argument is this system's virtual environment.
set -euf
venv=$1 home=$PWD/build/windows
python=$home/python packages='click colorama lark llvmlite==0.50.* msgspec numpy'
export WINEPREFIX="$home/wine" WINEDEBUG=-all WINEDLLOVERRIDES=ucrtbase=n,b WINEPATH="Z:$python/Library/bin"

if [ ! -e "$home/.installed" ]; then
    micromamba create -q -y -p "$python" --platform win-64 -c conda-forge python=3.12
    "$venv/bin/python" -m pip install -q --target "$python/Lib/site-packages" --platform win_amd64 --python-version 3.12 \
        --only-binary :all: $packages
    "$venv/bin/python" -m pip download -q -d "$home/wheels" --platform win_amd64 --python-version 3.12 \
        --only-binary :all: $packages editables hatchling pytest
    # Wine 8 crashes in the WMI query behind `platform.machine()`, which works without it.
    rm "$python/DLLs/_wmi.pyd"
    # It also lacks `CopyFile2`, which `shutil` uses only if it is there.
    sed -i 's/hasattr(_winapi, "CopyFile2")/False/' "$python/Lib/shutil.py"
    wine winecfg -v win10
    touch "$home/.installed"
fi

# The folder's name has a space and a letter outside ASCII, as users' names do.
out="$home/Zoë's files"
rm -rf "$out" && mkdir "$out"
windows() { PYTHONPATH="Z:$PWD;Z:$PWD/runtime" KCC_CACHE="Z:$out/cache" wine "$python/python.exe" "$@"; }

for build in cold cached; do
    KCC_JOBS=3 windows -m kcc grad examples/pendulum.k -t cpu,cuda,vulkan -o "Z:$out/$build.kmod"
done
"$venv/bin/kcc" grad examples/pendulum.k -t cpu,cuda,vulkan -o "$out/native.kmod"
cmp "$out/cold.kmod" "$out/native.kmod"
cmp "$out/cached.kmod" "$out/native.kmod"
windows examples/pendulum.py "Z:$out/cold.kmod"
windows tests/format1/expected.py cpu

windows -m kcc grad examples/trajectory/rocket.k -t cpu -o "Z:$out/rocket.kmod"
windows -m kcc export "Z:$out/rocket.kmod" -o "Z:$out"
x86_64-w64-mingw32-gcc -std=c99 -O2 -Wall -Wextra -Werror -I "$out" examples/trajectory/main.c "$out/rocket.c" \
    -o "$out/trajectory.exe"
wine "$out/trajectory.exe" cpu | grep 'step 100: cost 0.00'

# The README's commands as they are written, in a copy of the checkout. conda-forge's Python has no `py`.
mkdir "$out/clone"
git ls-files -z | xargs -0 cp --parents -t "$out/clone"
printf '@"Z:%s" %%*\r\n' "$(echo "$python/python.exe" | tr / '\\')" > "$out/clone/py.bat"
sed -n '/title="the same on Windows"/,/^```$/{/```/d;p}' README.md | while read -r line; do
    (cd "$out/clone" && PIP_NO_INDEX=1 PIP_FIND_LINKS="Z:$home/wheels" wine cmd /c "$line" </dev/null)
done
