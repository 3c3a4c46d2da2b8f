ktd_test(serving_test ktd_test_server kerneltd_health)
target_compile_definitions(serving_test PRIVATE KTD_VERSION="${PROJECT_VERSION}")
