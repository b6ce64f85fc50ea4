# 32-bit x86 Linux with musl, with zig. The programs are static, so an x86-64 machine runs them as they are.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR i686)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-z,stack-size=524288)  # musl gives this much to each new thread
set(EX_STATIC_PROGRAMS ON)
