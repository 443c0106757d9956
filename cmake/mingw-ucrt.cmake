# Toolchain for building the Windows programs on Linux, with conda-forge's MinGW. Like those on
# Windows, and unlike Debian's, it uses the Universal C Runtime.

include("${CMAKE_CURRENT_LIST_DIR}/cross.cmake")
sbx_cross_toolchain("${sbx_dev_cache}/ucrt-gcc/bin/" "${sbx_dev_cache}/mingw-ucrt"
    "${sbx_dev_cache}/ucrt-gcc/x86_64-w64-mingw32/sysroot/usr")
