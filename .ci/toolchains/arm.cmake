# Linux on 64-bit ARM, with Debian's cross compiler. The programs run under QEMU.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CROSSCOMPILING_EMULATOR /usr/bin/qemu-aarch64)
