ktd_test(serving_test ktd_test_server ktd_test_postgres kerneltd_client kerneltd_health ktd_text)
target_compile_definitions(serving_test PRIVATE KTD_VERSION="${PROJECT_VERSION}")
