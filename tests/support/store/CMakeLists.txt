find_package(spdlog CONFIG REQUIRED)

ktd_sources(sources .)
add_library(ktd_test_store STATIC ${sources})
target_link_libraries(ktd_test_store
  PUBLIC ktd_queries ktd_test_postgres ktd_test_requests GTest::gmock
  PRIVATE spdlog::spdlog)
