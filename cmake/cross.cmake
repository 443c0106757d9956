# What the MinGW toolchain files share.

if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
    set(sbx_dev_cache "$ENV{XDG_CACHE_HOME}/sbx-dev")
else()
    set(sbx_dev_cache "$ENV{HOME}/.cache/sbx-dev")
endif()

# ci/sbxci/cross.py builds Jansson, libuv and cmocka into `libraries`, and copies toml++ there.
macro(sbx_cross_toolchain compiler_folder libraries system_root)
    set(CMAKE_SYSTEM_NAME Windows)
    set(CMAKE_SYSTEM_PROCESSOR AMD64)
    set(CMAKE_C_COMPILER "${compiler_folder}x86_64-w64-mingw32-gcc")
    set(CMAKE_CXX_COMPILER "${compiler_folder}x86_64-w64-mingw32-g++")
    set(CMAKE_RC_COMPILER "${compiler_folder}x86_64-w64-mingw32-windres")

    set(CMAKE_FIND_ROOT_PATH "${libraries}" "${system_root}")
    set(CMAKE_PREFIX_PATH "${libraries}")
    set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
    set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
    set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
endmacro()

set(CMAKE_CROSSCOMPILING_EMULATOR env "WINEPREFIX=${sbx_dev_cache}/wine" WINEDEBUG=-all
    "WINEDLLOVERRIDES=mscoree,mshtml=" LC_ALL=C.UTF-8
    setarch --addr-no-randomize wine) # see ci/sbxci/wine.py
