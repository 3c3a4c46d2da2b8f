add_library(ktd_test_process STATIC loopback_connection.cc process.cc)
target_include_directories(ktd_test_process PUBLIC ${PROJECT_SOURCE_DIR})

add_library(ktd_test_requests STATIC test_requests.cc)
target_include_directories(ktd_test_requests PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ktd_test_requests PUBLIC kerneltd_messages)

add_library(ktd_test_server STATIC test_client.cc test_server.cc)
target_link_libraries(ktd_test_server
  PUBLIC ktd_test_process ktd_test_requests kerneltd_stubs absl::statusor)
target_compile_definitions(ktd_test_server
  PRIVATE KTD_SERVER_PROGRAM="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ktd-server")
add_dependencies(ktd_test_server ktd-server)
