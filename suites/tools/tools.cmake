# For tests of the Linux backend as it is shipped.

add_executable(without-broker "${CMAKE_CURRENT_LIST_DIR}/linux/without_broker.c")
set_target_properties(without-broker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
