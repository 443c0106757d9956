sbx_embed(sbx_policy sbx_builtin_defaults "${PROJECT_SOURCE_DIR}/src/policy/defaults" "*.txt")
sbx_embed(sbx_policy sbx_builtin_profiles "${PROJECT_SOURCE_DIR}/src/policy/profiles" "*.toml")
