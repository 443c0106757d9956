# For tests of the Linux backend as it is shipped.

add_executable(without-broker "${CMAKE_CURRENT_LIST_DIR}/linux/without_broker.c")
set_target_properties(without-broker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_executable(calls-of-x86 "${CMAKE_CURRENT_LIST_DIR}/linux/calls_of_x86.c")
    set_target_properties(calls-of-x86 PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
endif()

# For `dev.py bench`.
add_executable(sbx-slow-wake-up EXCLUDE_FROM_ALL
    src/cli/main.c "${CMAKE_CURRENT_LIST_DIR}/linux/slow_wake_up.c")
target_link_libraries(sbx-slow-wake-up PRIVATE sbx_cli)
target_link_options(sbx-slow-wake-up PRIVATE "-Wl,--wrap=ioctl")
set_target_properties(sbx-slow-wake-up PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
