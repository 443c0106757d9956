# sbx with protections taken out, for `dev.py mutate`. The linker swaps the functions, so the
# sources of the shipped program have no switch for it.

# For `dev.py bench`.
add_executable(sbx-slow-wake-up EXCLUDE_FROM_ALL
    src/cli/main.c "${CMAKE_CURRENT_LIST_DIR}/linux/slow_wake_up.c")
target_link_libraries(sbx-slow-wake-up PRIVATE sbx_cli)
target_link_options(sbx-slow-wake-up PRIVATE "-Wl,--wrap=ioctl")
set_target_properties(sbx-slow-wake-up PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

add_executable(sbx-mutant EXCLUDE_FROM_ALL src/cli/main.c "${CMAKE_CURRENT_LIST_DIR}/linux/mutant.c")
target_link_libraries(sbx-mutant PRIVATE sbx_cli)
set_target_properties(sbx-mutant PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
foreach(function IN ITEMS
        close_range mount_setattr sbx_capabilities_bound sbx_capabilities_drop
        sbx_git_command_places
        sbx_git_config_parse sbx_guard_settings sbx_namespaces_choose sbx_mount_attach sbx_landlock_abi
        sbx_landlock_apply sbx_plan_make sbx_mount_aliases sbx_mounts_check sbx_placeholders_hold
        sbx_placeholders_release sbx_sweep_git_folder sbx_sweep_repositories sbx_sweep_scope
        sbx_tree_find sbx_without_secret seccomp_rule_add_array syscall)
    target_link_options(sbx-mutant PRIVATE "-Wl,--wrap=${function}")
endforeach()
