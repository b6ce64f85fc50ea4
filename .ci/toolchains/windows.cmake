# 64-bit Windows, with Debian's MinGW-w64. The programs run under Wine.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_CROSSCOMPILING_EMULATOR /usr/bin/wine)
set(CMAKE_INCLUDE_PATH /usr/include)  # for the libraries that are only headers
