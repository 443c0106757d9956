cmake_minimum_required(VERSION 3.25)
project(sbx VERSION 0.1.0 DESCRIPTION "Confines a coding agent's commands, and proves it"
        LANGUAGES C CXX)

option(SBX_TESTS "Build the unit tests (needs cmocka)" OFF)
option(SBX_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SBX_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(SBX_COVERAGE "Build with gcov counters" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# The generator expression stops multi-configuration generators from adding a subfolder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/flags.cmake)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/layers.cmake)

# Lowest first: a layer may use only those before it.
sbx_add_layers(base policy sweep cache access windows_grants windows_launch proxy sandbox runner
               setup verify doctor cli contracts)

sbx_add_program(sbx src/cli sbx_cli)
if(WIN32)
    sbx_add_program(sbx-setup src/setup/windows sbx_setup)
    sbx_add_program(sbx-runner src/runner/windows sbx_runner)
    sbx_add_program(sbx-contracts src/contracts/windows sbx_contracts)
endif()
sbx_include_extras()

if(EXISTS "${PROJECT_SOURCE_DIR}/probes/CMakeLists.txt")
    add_subdirectory(probes)
endif()
include(cmake/install.cmake)
if(NOT WIN32)
    include(suites/mutants/mutants.cmake)
    include(suites/tools/tools.cmake)
endif()
if(SBX_TESTS)
    enable_testing()
    include(cmake/tests.cmake)
    if(WIN32)
        target_link_libraries(windows_test_contract_verdict PRIVATE sbx_contracts)
    endif()
endif()
if(SBX_FUZZ)
    include(cmake/fuzz.cmake)
endif()
