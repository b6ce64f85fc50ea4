# FreeBSD on x86-64, with zig.
set(CMAKE_SYSTEM_NAME FreeBSD)
set(CMAKE_SYSTEM_PROCESSOR amd64)
set(CMAKE_INCLUDE_PATH /usr/include)  # for the libraries that are only headers
