# macOS on Apple's ARM, with zig.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_INSTALL_NAME_TOOL false)  # CMake insists on one, but only an installation would run it
set(CMAKE_INCLUDE_PATH /usr/include)  # for the libraries that are only headers
