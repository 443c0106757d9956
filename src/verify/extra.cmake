sbx_embed(sbx_verify sbx_builtin_cases "${PROJECT_SOURCE_DIR}/suites/conformance" "*.json")
sbx_embed(sbx_verify sbx_builtin_gaps "${PROJECT_SOURCE_DIR}/reports/gaps" "*.json")
