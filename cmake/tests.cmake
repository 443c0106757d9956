# The cmocka executables. They land in tests/, and CTest runs them (under Wine when cross-built).

find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY NAMES cmocka-static cmocka REQUIRED)

add_library(sbx_testing INTERFACE)
target_include_directories(sbx_testing INTERFACE "${PROJECT_SOURCE_DIR}/suites")
target_include_directories(sbx_testing SYSTEM INTERFACE "${CMOCKA_INCLUDE_DIR}")
target_link_libraries(sbx_testing INTERFACE sbx_cli "${CMOCKA_LIBRARY}")
target_compile_definitions(sbx_testing INTERFACE
    SBX_SOURCE_DIR="${PROJECT_SOURCE_DIR}" SBX_BIN_DIR="${PROJECT_BINARY_DIR}/bin")
if(WIN32)
    target_compile_definitions(sbx_testing INTERFACE CMOCKA_STATIC)
endif()

# An executable for tests, with every layer and cmocka, that CTest does not run by itself.
function(sbx_add_test_program name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE sbx_testing)
    set_target_properties(${name} PROPERTIES
        SBX_DYNAMIC ON RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/tests>")
endfunction()

function(sbx_add_test name)
    sbx_add_test_program(${name} ${ARGN})
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

# test_*.c is a test; every other source beside one is support code that all of them may call.
sbx_glob_sources(unit_sources "${PROJECT_SOURCE_DIR}/suites/unit")
set(support_sources ${unit_sources})
list(FILTER unit_sources INCLUDE REGEX "/test_[^/]*\\.c$")
list(FILTER support_sources EXCLUDE REGEX "/test_[^/]*\\.c$")

add_library(sbx_unit_support STATIC EXCLUDE_FROM_ALL ${support_sources} cmake/empty.c)
target_link_libraries(sbx_unit_support PUBLIC sbx_testing)

foreach(source IN LISTS unit_sources)
    # suites/unit/windows/test_path.c becomes windows_test_path.
    file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}/suites/unit" "${source}")
    string(REGEX REPLACE "\\.c$" "" name "${name}")
    string(REPLACE "/" "_" name "${name}")
    sbx_add_test(${name} "${source}")
    target_link_libraries(${name} PRIVATE sbx_unit_support)
endforeach()

# The fake replaces imports in a way that only MinGW's linker allows.
if(MINGW AND EXISTS "${PROJECT_SOURCE_DIR}/suites/fake_win32/CMakeLists.txt")
    add_subdirectory(suites/fake_win32)
endif()
file(GLOB extras CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/suites/*/extra.cmake")
foreach(extra IN LISTS extras)
    include("${extra}")
endforeach()
